package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/transcript"
)

const outputCategory = "Output"

func transcribeCommand() *cli.Command {
	return &cli.Command{
		Name:      "transcribe",
		Usage:     "transcribe files, folders or standard input",
		ArgsUsage: "FILE|FOLDER|- ...",
		Description: "With no output flag, one file in one format goes to standard output, and more go beside\n" +
			"the inputs. After an interruption, the same command carries on where it stopped.",
		Flags: slices.Concat(modelFlags(), speechFlags(), searchFlags(), inputFlags(), speakerFlags(), outputFlags(), layoutFlags(), []cli.Flag{
			&cli.StringFlag{Category: inputCategory, Name: "shard", Usage: "do only part `I/N` of the inputs"},
			&cli.BoolFlag{Category: inputCategory, Name: "watch", Usage: "keep transcribing what lands in the folders, once each file is complete"},
			&cli.BoolFlag{Category: outputCategory, Name: "mux", Usage: "write --output as a copy of the video with a track of subtitles, through ffmpeg"},
			&cli.BoolFlag{Category: outputCategory, Name: "quiet", Aliases: []string{"q"}, Usage: "show no progress, device or summary"},
		}),
		Action: transcribe,
	}
}

// outputFlags are read by specFromFlags.
func outputFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Category: outputCategory, Name: "format", Aliases: []string{"f"},
			Usage: "`LIST` of formats from " + strings.Trim(fmt.Sprint(append(transcript.Formats(), transcript.DOCX)), "[]"), DefaultText: "by --output's extension, else txt"},
		&cli.PathFlag{Category: outputCategory, Name: "output", Aliases: []string{"o"}, Usage: "write or replace `FILE`, or - for standard output"},
		&cli.PathFlag{Category: outputCategory, Name: "output-dir", Usage: "write STEM.EXT for each input in `DIR`, mirroring subfolders"},
		&cli.BoolFlag{Category: outputCategory, Name: "overwrite", Usage: "replace existing outputs, and keep no copy of them"},
	}
}

// transcribeCall is what either command line asks for.
type transcribeCall struct {
	model modelCall
	spec  job.Spec
	job   job.Job
	rules *ruleReport // nil in openai/whisper's form
	// voiceFiles hold the request's known voices.
	voiceFiles []string
}

func transcribe(c *cli.Context) (err error) {
	call := transcribeCall{model: modelFromFlags(c)}
	if call.spec, err = specFromFlags(c); err != nil {
		return err
	}
	call.spec.Mux = c.Bool("mux")
	if call.job.Request, err = searchRequest(c); err != nil {
		return err
	}
	if call.job.Audio, err = inputOptions(c); err != nil {
		return err
	}
	layout, err := layoutOptions(c)
	if err != nil {
		return err
	}
	screen := newDisplay(c, c.Bool("quiet"))
	if err := call.setSpeakers(c, screen); err != nil {
		return err
	}
	layout.Gather = call.job.SplitChannels
	faults := newFaultReport(c, screen.Notice)
	defer faults.summarize()
	call.rules = watchRules(&layout)
	call.job.Layout = faults.watch(layout)
	if c.Bool("watch") {
		return call.watch(c, screen)
	}
	return call.run(c, screen)
}

func specFromFlags(c *cli.Context) (spec job.Spec, err error) {
	spec = job.Spec{Inputs: c.Args().Slice(), Output: c.Path("output"), OutputDir: c.Path("output-dir"), Overwrite: c.Bool("overwrite")}
	spec.Read = filesRead(c, spec.Inputs)
	if spec.Formats, err = parseList(strings.Join(c.StringSlice("format"), ","), transcript.ParseFormat); err != nil {
		return spec, usageError{err}
	}
	if c.IsSet("shard") {
		if spec.Shard, err = job.ParseShard(c.String("shard")); err != nil {
			return spec, usageError{err}
		}
	}
	if slices.Contains(spec.Inputs, job.Standard) && isTerminal(c.App.Reader) {
		return spec, usagef("standard input is a terminal: pipe the input into it, or name a file")
	}
	if spec.ToStandard() && spec.OutputFormats()[0] == transcript.DOCX && isTerminal(c.App.Writer) {
		return spec, usagef("docx is not text, and standard output is a terminal: name a file with --output")
	}
	return spec, nil
}

// filesRead returns the files that a command reads besides the inputs that it names.
func filesRead(c *cli.Context, inputs []string) (files job.Inputs) {
	files.Add(c.Path("prompt-file"))
	files.Add(c.Path("replace"))
	files.Add(c.Path("vocabulary"))
	if slices.Contains(inputs, job.Standard) {
		files.AddStream(c.App.Reader)
	}
	return files
}

func (call *transcribeCall) run(c *cli.Context, screen *display) error {
	if err := call.model.options.Check(); err != nil {
		return err
	}
	call.spec.Translate = call.job.Request.Translate
	plan, err := job.NewPlan(call.spec)
	if err != nil {
		return usageError{err}
	}
	var model *whisper.Model
	call.job.Load = func(ctx context.Context) (job.Model, error) {
		var err error
		if model, err = call.model.load(ctx, screen, call.job.Request); err != nil {
			return nil, err
		}
		return model, call.loadSpeakers(ctx, model)
	}
	call.job.Stdin, call.job.Stdout, call.job.Observer = c.App.Reader, screen, screen
	call.job.Layout = withReviews(call.job.Layout, plan.Tasks, screen.Notice)
	screen.files = len(plan.Tasks)
	began := time.Now()
	result, err := call.job.Run(c.Context, plan.Tasks)
	screen.close()
	if model != nil {
		_ = model.Close() // every result has been read, with its error
	}
	if call.rules != nil && err == nil && result.Done > 0 {
		call.rules.summarize(screen.Notice)
	}
	if len(plan.Tasks) != 1 && (err == nil || c.Err() != nil) {
		screen.remark(summary(plan, result, time.Since(began)))
	}
	if err == nil && result.Failed > 0 {
		return errReported
	}
	return err
}

func summary(plan job.Plan, result job.Progress, took time.Duration) string {
	line := fmt.Sprintf("%d transcribed, %d skipped, %d failed", result.Done, result.Skipped, result.Failed)
	if left := len(plan.Tasks) - result.Done - result.Skipped - result.Failed; left > 0 {
		line += fmt.Sprintf(", %d left", left)
	}
	if plan.Ignored > 0 {
		line += fmt.Sprintf(", %d ignored as neither audio nor video", plan.Ignored)
	}
	if result.Seconds > 0 {
		line += fmt.Sprintf("; %s of audio in %s (%.1fx real time)",
			wording.Time(result.Seconds), wording.Time(took.Seconds()), result.Seconds/took.Seconds())
	}
	return line
}
