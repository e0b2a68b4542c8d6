import { shellWord } from '@roost/shared/words';
import manifest from '../../../../package.json' with { type: 'json' };

/** The POSIX shell script behind the install line. It only fetches; `roost install agent` then changes the host. */
export function installScript(serverUrl: string, pin: string): string {
  return `#!/bin/sh
# Installs Roost on this host, and joins it to the server below. Its arguments go to "roost install agent".
# The braces make a download that was cut short run nothing.
{
set -eu
server=${shellWord(serverUrl)}
pin=${shellWord(pin)}
oldest_node=${shellWord(manifest.engines.node.replace('>=', ''))}
${checks}
${downloads}
${nodeSources}
${main}
}`;
}

const checks = `
fail() {
  printf 'Error: %s\\n' "$1" >&2
  shift
  printf '  %s\\n' "$@" 'Nothing was installed.' >&2
  exit 1
}

check_host() {
  case $token in
    '' | *[!A-Za-z0-9._-]*) fail 'ROOST_JOIN_TOKEN does not hold a join token.' 'Copy the whole line from the server.' ;;
  esac
  [ "$(uname -s)" = Linux ] || fail 'An agent runs only on Linux.'
  for tool in curl tar gzip sha256sum mktemp; do
    command -v "$tool" >/dev/null || fail "This needs the program $tool." 'Install it, and run the line again.'
  done
  case $(uname -m) in
    x86_64 | amd64) arch=x64 ;;
    aarch64 | arm64) arch=arm64 ;;
    *) fail "Roost runs on amd64 and arm64, and this host is $(uname -m)." ;;
  esac
  as_root=
  [ "$(id -u)" = 0 ] || as_root=sudo
  before=
  for word; do
    word=$before$word
    case $word in
      -print | --print) as_root= ;;
      -root=* | --root=*) [ ! -w "\${word#*=}" ] || as_root= ;;
    esac
    case $word in -root | --root) before=--root= ;; *) before= ;; esac
  done
  [ -z "$as_root" ] || command -v sudo >/dev/null || fail 'This needs root, and there is no sudo.' 'Run the line as root.'
}`;

const downloads = `
patience='--connect-timeout 30 --speed-limit 1 --speed-time 120'

# curl checks the key before it sends anything. The token reaches it through a pipe, and so never shows in ps.
from_server() {
  status=$(printf 'Authorization: Bearer %s\\n' "$token" |
    curl -q -sSgk --pinnedpubkey "$pin" $patience -H @- -w '%{http_code}' -o "$2" "$server/install/$1") ||
    fail "Cannot download $1 from $server."
  [ "$status" = 200 ] || fail "$server answered $status: $(cat "$2")"
}

verify() {
  [ "$(sha256sum <"$1")" = "$2  -" ] ||
    fail "The download of \${1##*/} does not match its checksum." 'It was damaged or altered.'
}

# Downloads every file that one of the server's folders lists.
fetch_folder() {
  mkdir -p "$2/bin" "$2/lib"
  from_server "$1/SHA256SUMS" "$2/SHA256SUMS"
  while read -r sum name; do
    from_server "$1/$name" "$2/$name"
    verify "$2/$name" "$sum"
  done <"$2/SHA256SUMS"
}

unpack() {
  mkdir -p "$2"
  tar -xzof "$1" -C "$2" || fail "Cannot unpack \${1##*/} in $work." 'If that disk is full, set TMPDIR to another.'
}`;

const nodeSources = `
# Sets $node if this one runs here and is recent enough.
try_node() {
  node=$("$1" -p '
    const order = process.versions.node.localeCompare(process.argv[1], "en", { numeric: true });
    order >= 0 ? process.execPath : process.exit(1)' "$oldest_node" 2>/dev/null) || node=
}

node_from_archive() {
  fetch_folder "archive/$arch" "$work/archive"
  [ -f "$work/archive/node.tar.gz" ] || return 0
  unpack "$work/archive/node.tar.gz" "$work/archive"
  try_node "$work"/archive/roost-*/node/bin/node
  [ -n "$node" ] || echo "The Node in the server's archive does not run on this host." >&2
}

node_from_server() {
  fetch_folder "node/$arch" "$work/node"
  [ -f "$work/node/bin/node" ] || return 0
  chmod +x "$work/node/bin/node"
  try_node "$work/node/bin/node"
  [ -n "$node" ] || echo "The server's own Node does not run on this host." >&2
}

node_from_mirror() {
  mirror=\${ROOST_NODE_MIRROR:-https://nodejs.org/dist}
  case $mirror in
    https://*) schemes==https ;;
    http://127.0.0.1:[0-9]*) schemes==http,https ;;
    *) fail 'ROOST_NODE_MIRROR must start with https://.' ;;
  esac
  echo "Downloading Node from $mirror" >&2
  mkdir "$work/official"
  from_mirror SHASUMS256.txt || return 0
  while read -r sum name; do
    case $name in
      */*) ;;
      node-v*-linux-$arch.tar.gz)
        from_mirror "$name" || return 0
        verify "$work/official/$name" "$sum"
        unpack "$work/official/$name" "$work/official"
        try_node "$work/official/\${name%.tar.gz}/bin/node"
        [ -n "$node" ] || echo 'The official Node does not run on this host.' >&2
        ;;
    esac
  done <"$work/official/SHASUMS256.txt"
}

from_mirror() {
  curl -q -fsSL --proto "$schemes" $patience -o "$work/official/$1" "\${mirror%/}/latest-v24.x/$1"
}`;

const main = `
token=\${ROOST_JOIN_TOKEN:-}
unset ROOST_JOIN_TOKEN
check_host "$@"
work=$(mktemp -d "\${TMPDIR:-/var/tmp}/roost-install.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

fetch_folder program "$work/program"
unpack "$work/program/roost.tar.gz" "$work/roost"

try_node node
[ -n "$node" ] || echo "This host has no Node $oldest_node or later. Fetching one for Roost alone." >&2
[ -n "$node" ] || node_from_archive
[ -n "$node" ] || node_from_server
[ -n "$node" ] || node_from_mirror
[ -n "$node" ] || fail 'Found no Node that runs on this host.' \\
  "Install Node $oldest_node or later here, and run the line again. Or build an archive in Roost's source with" \\
  "\\"npm run archive -- --arch $arch\\", and put it into archives/ in the server's data directory." \\
  "If programs may not run from \${work%/*}, set TMPDIR to another folder."

printf '%s\\n' "$token" | $as_root "$node" "$work/roost/roost.js" install agent --server "$server" --token - "$@"`;
