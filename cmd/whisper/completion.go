package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the completion script for a shell",
		ArgsUsage: "bash|zsh|fish",
		Action:    completion,
	}
}

// The scripts take the arms of a case statement, which sets the words that may follow what was typed.
const (
	bashCompletion = `_whisper() {
	local flags="" commands="" current=${COMP_WORDS[COMP_CWORD]}
	case "${COMP_WORDS[*]:0:COMP_CWORD} " in
%s	esac
	[[ $current == -* ]] && commands=$flags
	COMPREPLY=($(compgen -W "$commands" -- "$current"))
}
complete -o default -F _whisper whisper
`
	zshCompletion = `#compdef whisper
_whisper() {
	local flags="" commands=""
	case "${words[1,CURRENT-1]} " in
%s	esac
	[[ $PREFIX == -* ]] && commands=$flags
	compadd -- ${=commands} || _files
}
if [[ $funcstack[1] == _whisper ]]; then _whisper "$@"; else compdef _whisper whisper; fi
`
)

func completion(c *cli.Context) (err error) {
	var script string
	switch shell := strings.Join(c.Args().Slice(), " "); shell {
	case "bash":
		script = fmt.Sprintf(bashCompletion, completionArms("*whisper", c.App.VisibleCommands(), c.App.VisibleFlags()))
	case "zsh":
		script = fmt.Sprintf(zshCompletion, completionArms("*whisper", c.App.VisibleCommands(), c.App.VisibleFlags()))
	case "fish":
		if script, err = c.App.ToFishCompletion(); err != nil {
			return err
		}
	default:
		return usagef("unknown shell %q: choose from bash, zsh, fish", shell)
	}
	_, err = io.WriteString(c.App.Writer, script)
	return err
}

// completionArms returns the arms for a command, after those of its subcommands, which match more narrowly.
func completionArms(pattern string, commands []*cli.Command, flags []cli.Flag) string {
	var arms strings.Builder
	var commandNames, flagNames []string
	for _, command := range commands {
		commandNames = append(commandNames, command.Name)
		arms.WriteString(completionArms(pattern+`\ `+command.Name, command.VisibleCommands(), command.VisibleFlags()))
	}
	for _, flag := range flags {
		flagNames = append(flagNames, "--"+flag.Names()[0])
	}
	if len(commands) == 0 {
		pattern += `\ *`
	} else {
		pattern += `\ `
	}
	fmt.Fprintf(&arms, "\t%s) flags=%q commands=%q ;;\n", pattern, strings.Join(flagNames, " "), strings.Join(commandNames, " "))
	return arms.String()
}
