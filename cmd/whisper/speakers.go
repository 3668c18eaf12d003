package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

const speakerCategory = "Speakers"

// speakerFlags are read by setSpeakers.
func speakerFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Category: speakerCategory, Name: "diarize", Usage: "tell speakers apart by their voices, and say who said what"},
		&cli.IntFlag{Category: speakerCategory, Name: "num-speakers", Usage: "there are `N` speakers", DefaultText: "find out"},
		&cli.StringFlag{Category: speakerCategory, Name: "speakers", Usage: "the speakers' `NAMES` in order of appearance, or of channels: Anna,Ben"},
		&cli.StringSliceFlag{Category: speakerCategory, Name: "voice", KeepSpace: true,
			Usage: "name a speaker by a few seconds of their speech, as `NAME=FILE`"},
		&cli.BoolFlag{Category: speakerCategory, Name: "split-channels", Usage: "transcribe each channel as a speaker of its own"},
	}
}

// parseNames reads a row of CSV, so that a name in double quotes may hold a comma.
func parseNames(list string) ([]string, error) {
	row := csv.NewReader(strings.NewReader(strings.ReplaceAll(list, "\n", " ") + ","))
	row.LazyQuotes, row.TrimLeadingSpace = true, true
	names, err := row.Read()
	if err != nil || names[len(names)-1] != "" {
		return nil, fmt.Errorf("a quote is not closed in %s", list)
	}
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names[:len(names)-1], nil
}

// setSpeakers follows the flags for speakers, once the call has its outputs.
func (call *transcribeCall) setSpeakers(c *cli.Context, screen *display) error {
	names, err := parseNames(c.String("speakers"))
	if err != nil {
		return usagef("--speakers: %w", err)
	}
	if call.job.SplitChannels = c.Bool("split-channels"); call.job.SplitChannels {
		if c.Bool("diarize") || c.IsSet("num-speakers") || c.IsSet("voice") {
			return usagef("--split-channels takes each channel for a speaker, and excludes --diarize, --num-speakers and --voice")
		}
		call.job.Speakers = slices.DeleteFunc(names, func(name string) bool { return name == "" })
		return nil
	}
	implied := c.IsSet("num-speakers") || c.IsSet("speakers") || c.IsSet("voice") || slices.Contains(call.spec.OutputFormats(), transcript.RTTM)
	switch {
	case !c.Bool("diarize") && !implied:
		return nil
	case !c.Bool("diarize") && c.IsSet("diarize"):
		return usagef("--num-speakers, --speakers, --voice and the format rttm need --diarize")
	case len(c.StringSlice("voice")) > request.MaxVoices:
		return usagef("--voice may be given up to %d times", request.MaxVoices)
	}
	diarization := &whisper.Diarization{Count: c.Int("num-speakers")}
	if c.IsSet("speakers") { // a name that is left out must not pass its place on to the next
		diarization.Names = names
	}
	if err := cmp.Or(needPositive(c, "num-speakers"), diarization.Check()); err != nil {
		return err
	}
	for _, value := range c.StringSlice("voice") {
		name, path, _ := strings.Cut(value, "=")
		if path == "" {
			return usagef("--voice takes NAME=FILE, not %q", value)
		}
		voice, err := readVoice(c.Context, strings.TrimSpace(name), path, screen)
		if err != nil {
			return usagef("--voice: %w", err)
		}
		diarization.Known, call.voiceFiles = append(diarization.Known, voice), append(call.voiceFiles, path)
		call.spec.Read.Add(path)
	}
	call.job.Request.Diarize = diarization
	return nil
}

func readVoice(ctx context.Context, name, path string, screen *display) (voice whisper.Voice, err error) {
	file, err := job.OpenInput(ctx, path)
	if err != nil {
		return voice, err
	}
	defer file.Close() //nolint:errcheck // only read
	source, err := audio.Open(ctx, file, audio.Options{Warn: func(message string) { screen.Notice(path + ": " + message) }})
	if err == nil {
		defer source.Close() //nolint:errcheck // Read has reported whatever went wrong
		voice, err = whisper.ReadVoice(name, source)
	}
	if err != nil {
		return voice, fmt.Errorf("%s: %w", path, err)
	}
	return voice, nil
}

// loadSpeakers fails the whole job, and not each of its files, for a network that is missing or a voice that is of no use.
func (call *transcribeCall) loadSpeakers(ctx context.Context, model *whisper.Model) error {
	if call.job.Request.Diarize == nil {
		return nil
	}
	if err := model.LoadSpeakers(ctx); err != nil {
		return err
	}
	known := call.job.Request.Diarize.Known
	together := model.LoadSpeakers(ctx, known...)
	if together == nil {
		return nil
	}
	for i, voice := range known { // to name the file, if one alone is at fault
		if err := model.LoadSpeakers(ctx, voice); err != nil {
			return fmt.Errorf("--voice: %s: %w", call.voiceFiles[i], err)
		}
	}
	return fmt.Errorf("--voice: %w", together)
}
