# Completion for reprise.
function __reprise_runs
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]
end

function __reprise_wants_command
    __reprise_runs '' || __reprise_runs help
end

complete -c reprise -f
complete -c reprise -n "__reprise_runs ''" -a help -d "show a command's flags"
complete -c reprise -n "__reprise_runs ''" -l version -d 'print the version'
#@COMMANDS@
