package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper/cmd/whisper/internal/server"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/transcript"
)

// shutdownGrace is how long requests have to finish after a signal.
const shutdownGrace = 25 * time.Second

func serveCommand() *cli.Command {
	const category = "Limits"
	limits := server.DefaultLimits()
	return &cli.Command{
		Name:  "serve",
		Usage: "serve OpenAI's audio API, and live text over a WebSocket",
		Flags: append(slices.Concat(modelFlags(), defaultFlags()),
			&cli.StringSliceFlag{Category: modelCategory, Name: "extra-model", Usage: "also load and serve the model `NAME`"},
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:8000", Usage: "listen on `HOST:PORT`; any but loopback needs a key"},
			&cli.StringFlag{Name: "api-key", EnvVars: []string{"WHISPER_API_KEY"}, Usage: "require `KEY` as the bearer token"},
			&cli.StringSliceFlag{Name: "allow-origin", Usage: "let the pages of `SITE`, such as https://notes.example, call the server; * needs a key"},
			&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "do not log requests"},
			&cli.Float64Flag{Category: category, Name: "max-upload", Value: float64(limits.Upload) / 1e6, Usage: "refuse a request of more than `MB` megabytes"},
			&cli.StringFlag{Category: category, Name: "max-duration", Value: wording.Time(limits.Duration.Seconds()), Usage: "refuse audio that is longer than `TIME`"},
			&cli.StringFlag{Category: category, Name: "read-timeout", Value: wording.Time(limits.ReadTime.Seconds()), Usage: "give up an upload after `TIME`"},
			&cli.IntFlag{Category: category, Name: "max-requests", Value: limits.Requests, Usage: "take `N` requests at once, queued or running"},
			&cli.IntFlag{Category: category, Name: "max-streams", Value: limits.Streams, Usage: "take `N` live streams at once"},
		),
		Action: serve,
	}
}

// defaultFlags say what requests get without asking. The task is the route's.
func defaultFlags() []cli.Flag {
	return append(slices.DeleteFunc(speechFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == "task" }),
		&cli.PathFlag{Category: speechCategory, Name: "replace", Usage: "apply the corrections in `FILE`, with lines like: wrong => right"})
}

func serve(c *cli.Context) (err error) {
	screen := newDisplay(c, c.Bool("quiet"))
	options := server.Options{Key: strings.TrimSpace(c.String("api-key")), Log: screen.remark}
	if options.Limits, err = serverLimits(c); err != nil {
		return err
	}
	if options.Origins, err = allowedOrigins(c, options.Key); err != nil {
		return err
	}
	if options.Defaults, err = speechRequest(c); err != nil {
		return err
	}
	if c.IsSet("replace") {
		if options.Corrections, err = readFile(c.Path("replace"), transcript.ReadReplacements); err != nil {
			return usagef("--replace: %w", err)
		}
	}
	listener, err := listen(c, options.Key)
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // serving has closed it, if it came to that
	call := modelFromFlags(c)
	for _, call.name = range append([]string{call.name}, c.StringSlice("extra-model")...) {
		model, loadErr := call.load(c.Context, screen, options.Defaults)
		if screen.close(); loadErr != nil {
			return loadErr
		}
		defer func() { err = cmp.Or(err, model.Close()) }()
		if slices.ContainsFunc(options.Models, func(other server.Model) bool { return server.Name(other) == server.Name(model) }) {
			return usagef("two models are named %s", server.Name(model))
		}
		options.Models = append(options.Models, model)
		screen.remark(describeModel(model.Info()))
	}
	handler := server.New(options)
	defer handler.Close()
	screen.Notice(fmt.Sprintf("listening on http://%s/v1", listener.Addr()))
	return handler.Serve(c.Context, listener, shutdownGrace)
}

func serverLimits(c *cli.Context) (limits server.Limits, err error) {
	if c.Args().Present() {
		return limits, usagef("serve takes no arguments")
	}
	const most = 1e6
	for _, name := range []string{"max-upload", "max-requests", "max-streams"} {
		if inRange := c.Float64(name) > 0 && c.Float64(name) <= most; !inRange {
			return limits, usagef("--%s must be above 0, and at most %.0f", name, most)
		}
	}
	limits = server.DefaultLimits()
	limits.Upload, limits.Requests, limits.Streams = int64(c.Float64("max-upload")*1e6), c.Int("max-requests"), c.Int("max-streams")
	for name, target := range map[string]*time.Duration{"max-duration": &limits.Duration, "read-timeout": &limits.ReadTime} {
		if *target, err = parseTime(c.String(name)); err != nil || *target <= 0 {
			return limits, usagef("--%s must be a time above 0, such as 90 or 1:30:00", name)
		}
	}
	return limits, nil
}

func allowedOrigins(c *cli.Context, key string) (origins []string, err error) {
	for _, text := range c.StringSlice("allow-origin") {
		origin, err := server.ParseOrigin(text)
		if err != nil {
			return nil, usagef("--allow-origin: %w", err)
		}
		if origin == server.AnyOrigin && key == "" {
			return nil, usagef("--allow-origin * lets every website use the server, so it needs a key: set WHISPER_API_KEY, or name the sites")
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

func listen(c *cli.Context, key string) (net.Listener, error) {
	listener, err := webcheck.Listen(c.Context, c.String("listen"), key)
	if errors.Is(err, webcheck.ErrExposed) {
		return nil, usagef("%w, so it needs a key: set WHISPER_API_KEY, or give --api-key", err)
	}
	if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		return nil, usagef("--listen takes HOST:PORT, such as 127.0.0.1:8000: %w", err)
	}
	return listener, err
}
