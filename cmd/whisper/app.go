package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/app"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/models"
)

const libraryVariable = "WHISPER_LIBRARY"

func appCommand() *cli.Command {
	return &cli.Command{
		Name:        "app",
		Usage:       "open the desktop app",
		Description: "The app ends a minute after its window is closed and its queue is done.",
		Flags: append(modelFlags(),
			&cli.PathFlag{Name: "library", EnvVars: []string{libraryVariable},
				Usage: "keep recordings and transcripts in `DIR`", DefaultText: "whisper/library in the user's data folder"},
			&cli.IntFlag{Name: "port", Usage: "listen on `PORT` of 127.0.0.1", DefaultText: "any that is free"},
			&cli.BoolFlag{Name: "no-open", Usage: "only print the address, and run until interrupted"},
		),
		Action: runApp,
	}
}

func runApp(c *cli.Context) error {
	options, err := appOptions(c)
	if err != nil {
		return err
	}
	desktop, err := app.Open(options)
	if errors.Is(err, app.ErrRunning) {
		address, err := app.Address(options.Library)
		if err != nil {
			return fmt.Errorf("%w, but has not finished starting: %w", app.ErrRunning, err)
		}
		notice(c, "%v", app.ErrRunning)
		showApp(c, address)
		return nil
	}
	if err != nil {
		return err
	}
	listener, err := webcheck.Listen(c.Context, fmt.Sprint("127.0.0.1:", c.Int("port")), "")
	if err == nil {
		err = desktop.Run(c.Context, listener, func(address string) { showApp(c, address) })
	}
	return errors.Join(err, desktop.Close())
}

func showApp(c *cli.Context, address string) {
	fmt.Fprintln(c.App.Writer, address)
	if c.Bool("no-open") {
		return
	}
	if err := app.OpenWindow(c.Context, address); err != nil {
		notice(c, "cannot open a window (%v): open the address above in a browser", err)
	}
}

func appOptions(c *cli.Context) (options app.Options, err error) {
	call := modelFromFlags(c)
	switch err := call.options.Check(); {
	case err != nil:
		return options, err
	case call.options.Adapter != "" && call.name == "":
		return options, usagef("the app would choose a model that --adapter may not fit: add --model, or give the adapter's folder as the model")
	case c.Args().Present():
		return options, usagef("app takes no arguments: drop files on its window")
	case c.Int("port") < 0 || c.Int("port") > 65535:
		return options, usagef("--port must be from 0 to 65535")
	}
	options = app.Options{Library: c.Path("library"), Model: call.name, FixedPort: c.Int("port") != 0, Notice: newDisplay(c, true).Notice}
	if options.Library == "" {
		if options.Library, err = app.DefaultLibrary(); err != nil {
			return options, fmt.Errorf("finding a folder for the library (--library names one): %w", err)
		}
	}
	if !c.Bool("no-open") {
		options.Linger = time.Minute
	}
	call.options.Notice = options.Notice
	anywhere, onCPU := recommender(call.options), recommender(whisper.Options{Device: "cpu"})
	options.Load = func(ctx context.Context, name string, download func(models.Progress)) (app.Model, error) {
		anywhere() // it goes by the card's free memory, so it is settled before a model takes any
		loading := call.options
		loading.Download = download
		return whisper.Load(ctx, name, loading)
	}
	options.Recommend = func(cpu bool) string {
		if cpu {
			return onCPU()
		}
		return anywhere()
	}
	return options, nil
}

func recommender(options whisper.Options) func() string {
	return sync.OnceValue(func() string {
		name, _ := whisper.DefaultModel(options) // loading a model meets the same error, and the page shows that
		return name
	})
}
