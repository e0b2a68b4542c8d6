import path from 'node:path';
import type { Task } from '@roost/shared/job';
import type { Command } from './command.ts';
import { logsFolderName } from './log-files.ts';
import { runFileName } from './run-file.ts';

export interface LogPlan extends Readonly<Task['logs']> {
  /** The numbers of the files to append to. */
  readonly stdoutIndex: number;
  readonly stderrIndex: number;
  /** Holds the run file and the pipes, if the task's state folder cannot. */
  readonly spareFolder?: string;
}

/**
 * The shell script that is a task's parent: it records the exit code and rotates the logs, with or without an agent.
 * It runs in the task's state folder. The shell reads it from a pipe, which keeps secrets out of `ps` and off the disk,
 * and the outer braces make a script that was cut short run nothing.
 *
 * The task runs in the foreground, since a background job would start with SIGINT ignored. Its exit is recorded once
 * the logs are complete, or after two seconds if a daemon that left the group still holds their pipes.
 */
export function supervisorScript(command: Command, logs: LogPlan): string {
  const [stdout, stderr] = logs.isEnabled ? pipesOf(logs) : ['/dev/null', '/dev/null'];
  const runFile = quote(path.join(logs.spareFolder ?? '.', runFileName));
  return `{
exec </dev/null 3>>${runFile}
${logs.isEnabled ? logKeepers(logs) : ''}
(
  exec >${stdout} 2>${stderr}
  read -r stat </proc/self/stat && printf 'pid %s\\n' "$stat" >&3 || exit 126
  exec 3>&-
  cd ${quote(command.workDir)} || exit 126
  unset OLDPWD
  ${execute(command)}
)
code=$?
while read -r word pid rest; do
  if [ "$word" = pid ]; then kill -s KILL -- "-$pid"; fi
done <${runFile}
finish() { echo "exit $code" >&3; kill -s KILL 0; }
${logs.isEnabled ? '(sleep 2; finish) & wait $keepers' : ''}
finish
}
`;
}

const blockBytes = 4096;

/**
 * dd passes on each read at once, and `count` reads of a block at most cannot overfill the file. Short reads leave
 * room, so it goes again until the file is 7/8 full. On a full disk output is dropped, so that the task carries on.
 * The pipes are open to all so that a task under another user can open /dev/stdout; their folder is not.
 */
function logKeepers(logs: LogPlan): string {
  const [stdout, stderr] = pipesOf(logs);
  const limitBytes = Math.max(1, logs.maxFileSizeMiB) * 1024 * 1024;
  return `keep() {
  index=$2 size=-1
  while :; do
    file=${logsFolderName}/$1.$index before=$size
    true >>"$file" && size=$(wc -c <"$file") || size=0
    if [ "$size" -eq "$before" ]; then return; fi
    if [ "$size" -gt ${(limitBytes / 8) * 7} ]; then
      index=$((index + 1)) size=-1
      rm -f "${logsFolderName}/$1.$((index - ${Math.max(1, logs.maxFiles)}))"
    elif ! dd bs=${blockBytes} count=$(((${limitBytes} - size) / ${blockBytes})) >>"$file"; then
      if [ "$(dd bs=${blockBytes} count=16 | wc -c)" -eq 0 ]; then return; fi
      size=-1
    fi
  done
}
rm -f ${stdout} ${stderr}
mkfifo -m 666 ${stdout} ${stderr} || { echo 'exit 126' >&3; exit; }
keep stdout ${logs.stdoutIndex} <${stdout} & keepers=$!
keep stderr ${logs.stderrIndex} <${stderr} & keepers="$keepers $!"`;
}

function pipesOf({ spareFolder = logsFolderName }: LogPlan): string[] {
  return ['stdout', 'stderr'].map((source) => quote(`${spareFolder}/${source}.pipe`));
}

/** Names that some shell keeps for itself, or that would hide `env`. */
const shellsOwn = /^(_|BASH.*|E?UID|PPID|SHELLOPTS|OPTIND|RANDOM|SECONDS|LINENO|GROUPS|SHLVL|PATH)$/;

/** What the shell cannot export, such as `a.b`, goes through `env`, and so shows in `ps` for an instant. */
function execute({ argv, env }: Command): string {
  const exported: string[] = [];
  const passed: string[] = [];
  for (const [name, value] of Object.entries(env)) {
    const isExportable = /^[A-Za-z_]\w*$/.test(name) && !shellsOwn.test(name);
    (isExportable ? exported : passed).push(quote(`${name}=${value}`));
  }
  return `export PATH ${exported.join(' ')}; exec env -- ${[...passed, ...argv.map(quote)].join(' ')}`;
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
