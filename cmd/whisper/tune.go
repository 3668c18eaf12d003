package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/tune"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

func tuneCommand() *cli.Command {
	const category = "Training"
	standard := tune.DefaultSettings()
	return &cli.Command{
		Name:      "tune",
		Usage:     "train an adapter on recordings whose text you have corrected",
		ArgsUsage: "FOLDER|AUDIO...",
		Description: "Each recording needs a .json, .srt, .vtt or .txt of its name beside it. The app's library gives its edited items.\n" +
			"It needs an NVIDIA card. Use the result with --adapter. A run that was cut off carries on.",
		Flags: []cli.Flag{
			&cli.StringFlag{Category: modelCategory, Name: "model", Aliases: []string{"m"}, EnvVars: []string{modelVariable},
				Usage: "`NAME` of a size, a Hugging Face id, a folder, or a .bin or .pt file", DefaultText: "as for transcribe"},
			&cli.StringFlag{Category: modelCategory, Name: "device", Value: "cuda", EnvVars: []string{deviceVariable}, Usage: "run on `DEVICE` cuda or cuda:N"},
			&cli.BoolFlag{Category: inputCategory, Name: "app", Usage: "also learn from the edited items of the app's usual library"},
			encodingFlag(),
			&cli.StringFlag{Category: inputCategory, Name: "language", Aliases: []string{"l"}, Usage: "the spoken language's `CODE` or name", DefaultText: "detect"},
			&cli.PathFlag{Category: outputCategory, Name: "output", Aliases: []string{"o"}, Usage: "write the adapter to the folder `DIR`"},
			&cli.BoolFlag{Category: outputCategory, Name: "overwrite", Usage: "replace an adapter that is there"},
			&cli.BoolFlag{Category: outputCategory, Name: "quiet", Aliases: []string{"q"}, Usage: "show no progress"},
			&cli.IntFlag{Category: category, Name: "rank", Value: standard.Rank, Usage: "give the adapter's matrices the rank `N`"},
			&cli.Float64Flag{Category: category, Name: "learning-rate", Value: standard.Rate, Usage: "learn at `RATE`"},
			&cli.IntFlag{Category: category, Name: "passes", Value: standard.Passes, Usage: "go through the recordings `N` times at most"},
			&cli.BoolFlag{Category: category, Name: "freeze-encoder", Usage: "train only the decoder, which is faster and learns less of a voice"},
			&cli.BoolFlag{Category: category, Name: "nf4", Usage: "hold the model in 4 bits even if the card has room for more"},
		},
		Action: runTune,
	}
}

func runTune(c *cli.Context) error {
	screen := newDisplay(c, c.Bool("quiet"))
	defer screen.close()
	call := modelCall{c.String("model"), whisper.Options{Device: c.String("device")}}
	work := tune.Job{
		Settings: tune.Settings{Rank: c.Int("rank"), Rate: c.Float64("learning-rate"), Passes: c.Int("passes"), FrozenEncoder: c.Bool("freeze-encoder"), NF4: c.Bool("nf4")},
		Output:   c.Path("output"), Overwrite: c.Bool("overwrite"),
		Notice: screen.Notice, Remark: screen.remark,
		Progress: func(p tune.Progress) { screen.stage(p.Stage, p.Done, p.Total) },
		LeftOut: func(name string, misfits []transcript.Span, unspoken int) {
			screen.Notice(name + ": " + describeLeftOut(misfits, unspoken))
		},
	}
	switch entry, _ := models.Lookup(call.name); {
	case entry.IsParakeet(): // before it is downloaded
		return tune.ErrParakeet
	case !c.Args().Present() && !c.Bool("app"):
		return usagef("name a folder of recordings with their corrected text, or add --app")
	case work.Output == "":
		return usagef("name a folder for the adapter with --output")
	}
	err := cmp.Or(work.Check(), call.options.Check(), tune.CheckOutput(work.Output, work.Overwrite))
	if err != nil {
		return err
	}
	if work.Card, err = tuningCard(call.options.Device); err != nil {
		return err
	}
	if work.Recordings, err = findCorrected(c, screen.Notice); err != nil {
		return usageError{err}
	}
	if call.options.Device = fmt.Sprint("cuda:", work.Card.Ordinal); call.name == "" {
		if call.name, err = whisper.DefaultModel(call.options); err != nil {
			return err
		}
	}
	work.Model, err = models.Open(c.Context, call.name, models.Options{Progress: screen.download, Warn: screen.Notice})
	if errors.Is(err, models.ErrUnknown) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	defer work.Model.Close() //nolint:errcheck // only read
	work.Listen = func(ctx context.Context, adapter string) (tune.Listener, error) {
		call.options.Adapter = adapter
		model, err := call.load(ctx, screen, whisper.Request{Languages: languagesOf(work.Recordings[0].Language)})
		if err == nil && adapter == "" {
			screen.remark(describeModel(model.Info()))
		}
		return listener{model}, err
	}
	result, err := work.Run(c.Context)
	if screen.close(); err == nil {
		_, err = fmt.Fprintln(c.App.Writer, result)
		screen.remark("transcribe with --adapter " + work.Output)
	}
	return err
}

// tuningCard returns the card that a checked name of a device stands for.
func tuningCard(device string) (card gpu.Options, err error) {
	if number, named := strings.CutPrefix(device, "cuda:"); named {
		card.Ordinal, _ = strconv.Atoi(number)
	} else if !slices.Contains([]string{"", "auto", "cuda"}, device) {
		return card, usagef("tuning needs a CUDA card, and cannot run on the device %s", device)
	}
	opened, err := gpu.Open(card)
	if err != nil {
		return card, fmt.Errorf("tuning needs a CUDA card: %w", err)
	}
	return card, opened.Close()
}

// mostLeftOut is how many recordings, or places in one, a notice lists.
const mostLeftOut = 10

func describeLeftOut(misfits []transcript.Span, unspoken int) string {
	var parts, times []string
	for _, misfit := range misfits {
		times = append(times, wording.Time(misfit.Start)+" to "+wording.Time(misfit.End))
	}
	if len(times) > 0 {
		parts = append(parts, "left out where the text does not fit the speech: "+wording.Some(times, mostLeftOut))
	}
	if unspoken > 0 {
		parts = append(parts, fmt.Sprintf("the speech lacks %d of the text's passages, which whisper align lists", unspoken))
	}
	return strings.Join(parts, "; ")
}

// listener transcribes for a tuning as the command does by default.
type listener struct{ *whisper.Model }

func languagesOf(language string) []string {
	if language == "" {
		return nil
	}
	return []string{language}
}

func (l listener) Align(ctx context.Context, source cut.Source, text, language string) (*transcript.Transcript, error) {
	return l.Model.Align(ctx, source, text, whisper.Request{Languages: languagesOf(language)})
}

func (l listener) Transcribe(ctx context.Context, samples []float32, language string) (string, error) {
	heard, err := l.Model.Transcribe(ctx, whisper.Samples(samples, audio.SampleRate, 1), whisper.Request{Languages: languagesOf(language)})
	return heard.Text(), err
}
