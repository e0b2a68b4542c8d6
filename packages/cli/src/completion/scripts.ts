export const shells = ['bash', 'zsh', 'fish'] as const;
export type Shell = (typeof shells)[number];

/**
 * Each passes the line so far to `roost __complete`, which answers with what is wanted and then a candidate on each
 * line. None evaluates that answer, since names come from whoever may write to the cluster.
 */
export const scripts: Readonly<Record<Shell, string>> = {
  bash: `
# Completes roost's commands, flags and names.
_roost() {
  local wanted line
  COMPREPLY=()
  {
    IFS= read -r wanted
    while IFS= read -r line; do COMPREPLY+=("$line"); done
  } < <(command roost __complete bash "\${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  case $wanted in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}
complete -F _roost roost
`,
  zsh: `#compdef roost
# Completes roost's commands, flags and names.
_roost() {
  local typed="\${(j: :)words[1,CURRENT-1]} $QIPREFIX$IPREFIX$PREFIX"
  local -a found=("\${(@f)$(command roost __complete zsh "$typed" 2>/dev/null)}")
  local wanted=$found[1]
  shift found
  case $wanted in
    files) compset -P 1 '-*='; _files ;;
    folders) compset -P 1 '-*='; _files -/ ;;
    *) _describe roost found ;;
  esac
}
if [[ $funcstack[1] == _roost ]]; then
  _roost "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
  compdef _roost roost
fi
`,
  fish: `# Completes roost's commands, flags and names.
function __roost_complete
    set -l found (command roost __complete fish (commandline -cp | string collect) 2>/dev/null)
    set -l token (commandline -ct)
    switch "$found[1]"
        case files
            # An unknown command completes to files.
            complete -C "__roost_files $token"
        case folders
            complete -C "__roost_files $token" | string match -er '/$'
        case words
            string join \\n -- $found[2..]
    end
end
complete -c roost -e
complete -c roost -f -a '(__roost_complete)'
`,
};
