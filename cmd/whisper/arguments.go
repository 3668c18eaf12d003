package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst moves a command's flags ahead of its positional arguments, where the
// parser stops looking for flags. Everything after "--" stays positional.
func flagsFirst(commands []*cli.Command, known []cli.Flag, args []string) []string {
	if len(commands) > 0 {
		at := slices.IndexFunc(commands, func(c *cli.Command) bool { return len(args) > 0 && c.HasName(args[0]) })
		if at < 0 {
			return args
		}
		return append(args[:1:1], flagsFirst(commands[at].Subcommands, commands[at].Flags, args[1:])...)
	}
	var flags, positionals []string
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			positionals, args = append(positionals, args...), nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			positionals = append(positionals, arg)
		case slices.Contains(cli.HelpFlag.Names(), strings.TrimLeft(arg, "-")):
			return []string{arg} // a positional would be taken for a help topic
		case !takesValue(known, arg):
			flags = append(flags, arg)
		case len(args) == 0:
			return append(flags, arg) // the parser reports the missing value
		default:
			flags, args = append(flags, arg, args[0]), args[1:]
		}
	}
	return slices.Concat(flags, []string{"--"}, positionals)
}

// takesValue reports whether arg is a flag whose value is the next argument.
func takesValue(known []cli.Flag, arg string) bool {
	return slices.ContainsFunc(known, func(flag cli.Flag) bool {
		described, ok := flag.(cli.DocGenerationFlag)
		return ok && described.TakesValue() && slices.Contains(flag.Names(), strings.TrimLeft(arg, "-"))
	})
}
