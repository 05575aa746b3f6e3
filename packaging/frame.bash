# Completion for reprise.
# shellcheck shell=bash
_reprise() {
  local command=${COMP_WORDS[1]} current=${COMP_WORDS[COMP_CWORD]} at=$((COMP_CWORD - 1)) commands=() offered
  local -A takes=()
#@COMMANDS@

  # Bash makes a word of each '=', as in --dist=base=./dist.
  if [[ $current == = ]]; then
    current=
    at=$COMP_CWORD
  fi
  while [[ ${COMP_WORDS[at]} == = ]]; do
    [[ ${COMP_WORDS[at - 1]} == --* ]] && at=$((at - 1)) || at=$((at - 2))
  done

  offered=${takes[${COMP_WORDS[at]:-none}]-}
  if ((COMP_CWORD == 1)); then
    offered="${commands[*]} help --version"
  elif [[ $command == help ]]; then
    offered=${commands[*]}
  elif [[ ! $offered && $current != -* && ${takes[operand]-} ]]; then
    offered=@path
  elif [[ ! $offered ]]; then
    unset 'takes[operand]'
    offered=${!takes[*]}
  fi

  case $offered in
    @text) COMPREPLY=() ;;
    @path)
      compopt -o filenames 2>/dev/null
      mapfile -t COMPREPLY < <(compgen -f -- "$current")
      ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$current") ;;
  esac
}
complete -F _reprise reprise
