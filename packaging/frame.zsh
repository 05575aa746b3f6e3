#compdef reprise
local -a commands flags
#@COMMANDS@

if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
  (( CURRENT == 2 )) && commands+=("help:show a command's flags")
  _describe command commands
else
  shift words
  (( CURRENT-- ))
  _arguments $flags
fi
