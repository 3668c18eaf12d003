package main

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestFlagsFirst(t *testing.T) {
	flags := []cli.Flag{&cli.StringFlag{Name: "model", Aliases: []string{"m"}}, &cli.BoolFlag{Name: "quiet"}}
	commands := []*cli.Command{
		{Name: "run", Flags: flags},
		{Name: "group", Subcommands: []*cli.Command{{Name: "pull", Flags: flags}}},
	}
	for typed, want := range map[string]string{
		"run a.wav --model tiny":          "run --model tiny -- a.wav",
		"run a.wav --quiet b.wav -m tiny": "run --quiet -m tiny -- a.wav b.wav",
		"run - --model=tiny b.wav":        "run --model=tiny -- - b.wav",
		"run a.wav -- --model":            "run -- a.wav --model",
		"run a.wav --model --help":        "run --model --help -- a.wav",
		"run a.wav --help":                "run --help",
		"run a.wav --model":               "run --model",
		"group pull tiny --quiet":         "group pull --quiet -- tiny",
		"group --help":                    "group --help",
		"other a.wav --quiet":             "other a.wav --quiet",
		"":                                "",
	} {
		if got := strings.Join(flagsFirst(commands, nil, strings.Fields(typed)), " "); got != want {
			t.Errorf("%q became %q, want %q", typed, got, want)
		}
	}
}
