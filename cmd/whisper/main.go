// Whisper turns speech into text and subtitles, on a GPU or on the CPU.
//
// Run "whisper --help" for the commands, or see docs/command.md.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(report(os.Stderr, run(ctx, os.Args)))
}

// commands lists what the program can do. Each has a file of its own.
func commands() []*cli.Command {
	return []*cli.Command{
		transcribeCommand(),
		streamCommand(),
		alignCommand(),
		convertCommand(),
		tuneCommand(),
		serveCommand(),
		appCommand(),
		modelsCommand(),
		devicesCommand(),
		benchCommand(),
		completionCommand(),
		manualCommand(),
	}
}

func run(ctx context.Context, args []string) error {
	app := newApp()
	if isOpenAICall(app, args[1:]) {
		app.Action = func(c *cli.Context) error { return runOpenAI(c, args[1:]) }
		return app.RunContext(ctx, args[:1])
	}
	return app.RunContext(ctx, append(args[:1:1], flagsFirst(app.Commands, nil, args[1:])...))
}

func newApp() *cli.App {
	app := &cli.App{
		Name:                      "whisper",
		Usage:                     "turn speech into text and subtitles",
		UsageText:                 "whisper COMMAND [flags] [arguments]\nwhisper FILE... [flags of openai/whisper]",
		Version:                   version(),
		Commands:                  commands(),
		Action:                    needCommand,
		OnUsageError:              onUsageError,
		ExitErrHandler:            func(*cli.Context, error) {}, // main reports errors
		DisableSliceFlagSeparator: true,                         // a path or a prompt may hold commas
	}
	prepare(app.Commands)
	return app
}

// prepare gives every command the same manners.
func prepare(commands []*cli.Command) {
	for _, command := range commands {
		command.HideHelpCommand = true // or a file named "h" would print the help
		command.OnUsageError = onUsageError
		if command.Action == nil {
			command.Action = needCommand
		}
		for _, flag := range command.Flags {
			if toggle, ok := flag.(*cli.BoolFlag); ok {
				toggle.DisableDefaultText = true
			}
		}
		prepare(command.Subcommands)
	}
}

// needCommand is the action of the program, and of a command that only groups others.
func needCommand(c *cli.Context) error {
	if c.Args().Present() {
		return usagef("unknown command %q (see %s --help)", c.Args().First(), c.Command.HelpName)
	}
	c.App.Writer = c.App.ErrWriter
	if err := cli.ShowSubcommandHelp(c); err != nil {
		return err
	}
	return usagef("name a command")
}

func onUsageError(c *cli.Context, err error, _ bool) error {
	return usagef("%w (see %s --help)", err, c.Command.HelpName)
}

// notice prints a line that is not part of the result.
func notice(c *cli.Context, format string, args ...any) {
	say(c.App.ErrWriter, fmt.Sprintf(format, args...))
}
