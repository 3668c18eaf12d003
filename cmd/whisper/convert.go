package main

import (
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/transcript"
)

func convertCommand() *cli.Command {
	return &cli.Command{
		Name:      "convert",
		Usage:     "turn a saved transcript or subtitles into another format or layout, without a model",
		ArgsUsage: "FILE.json|FILE.srt|FILE.vtt|- ...",
		Description: "It reads the JSON of whisper transcribe and of openai/whisper, srt and vtt. Cues stay as they are,\n" +
			"unless a flag sets a subtitle rule. Outputs go where transcribe puts them.",
		Flags:  slices.Concat(outputFlags(), layoutFlags(), []cli.Flag{encodingFlag()}),
		Action: convert,
	}
}

func convert(c *cli.Context) error {
	if !c.Args().Present() {
		return usagef("name a JSON transcript or subtitles to convert, or - for standard input")
	}
	for _, input := range c.Args().Slice() {
		if info, err := os.Stat(input); err == nil && info.IsDir() {
			return usagef("%s is a folder: name the files in it", input)
		}
	}
	spec, err := specFromFlags(c)
	if err != nil {
		return err
	}
	options, err := layoutOptions(c)
	if err != nil {
		return err
	}
	options.Gather, options.KeepCues = true, keepsCues(c)
	encoding, err := encodingFromFlags(c)
	if err != nil {
		return err
	}
	plan, err := job.NewPlan(spec)
	if err != nil {
		return usageError{err}
	}
	screen := newDisplay(c, true)
	faults := newFaultReport(c, screen.Notice)
	rules := watchRules(&options)
	work := job.Job{Layout: withReviews(faults.watch(options), plan.Tasks, screen.Notice), Encoding: encoding, Stdin: c.App.Reader, Stdout: screen, Observer: screen}
	result, err := work.Convert(c.Context, plan.Tasks)
	faults.summarize()
	if err == nil && result.Done > 0 {
		rules.summarize(screen.Notice)
	}
	if err == nil && result.Failed > 0 {
		return errReported
	}
	return err
}

func encodingFlag() cli.Flag {
	return &cli.StringFlag{Category: inputCategory, Name: "encoding", Usage: "read text in the encoding `NAME`, such as windows-1250", DefaultText: "detect"}
}

func encodingFromFlags(c *cli.Context) (string, error) {
	if err := transcript.CheckEncoding(c.String("encoding")); err != nil && c.IsSet("encoding") {
		return "", usagef("--encoding: %w", err)
	}
	return c.String("encoding"), nil
}

// keepsCues reports whether subtitles that are read keep their cues, which they do unless a flag asks for layout.
func keepsCues(c *cli.Context) bool { return !slices.ContainsFunc(cueFlags, c.IsSet) }
