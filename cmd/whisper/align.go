package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/script"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

func alignCommand() *cli.Command {
	output := outputFlags()
	if format, ok := output[0].(*cli.StringSliceFlag); ok {
		format.DefaultText = "by --output's extension, else that of the subtitles, or srt"
	}
	return &cli.Command{
		Name:      "align",
		Usage:     "time a script that you have, or mend the times of subtitles",
		ArgsUsage: "AUDIO|- TEXT|SUBTITLES|-",
		Description: "The text stays as it is. It may skip speech, and what was never spoken is reported and left out.\n" +
			"srt and vtt keep their cues, and lose an offset, a drift, and the cues of scenes that were cut.",
		Flags: slices.Concat(modelFlags(), inputFlags(), output, layoutFlags(), []cli.Flag{
			encodingFlag(),
			&cli.StringFlag{Category: speechCategory, Name: "language", Aliases: []string{"l"},
				Usage: "the spoken language's `CODE` or name", DefaultText: "detect"},
			&cli.BoolFlag{Category: outputCategory, Name: "quiet", Aliases: []string{"q"}, Usage: "show no progress or device"},
		}),
		Action: alignText,
	}
}

func alignText(c *cli.Context) error {
	screen := newDisplay(c, c.Bool("quiet"))
	defer screen.close()
	model, work, a := modelFromFlags(c), job.Job{Stdin: c.App.Reader, Stdout: screen, Observer: screen}, &aligner{}
	spec, err := a.readArguments(c, screen.Notice)
	if err != nil {
		return err
	}
	if work.Request.Languages, err = parseLanguages(c.String("language")); err != nil {
		return usageError{err}
	}
	if entry, _ := models.Lookup(model.name); entry.IsParakeet() { // before it is downloaded
		return request.Parakeet().CannotAlign()
	}
	if work.Audio, err = inputOptions(c); err != nil {
		return err
	}
	layout, err := layoutOptions(c)
	if err := cmp.Or(err, model.options.Check()); err != nil {
		return err
	}
	plan, err := job.NewPlan(spec)
	if err != nil {
		return usageError{err}
	} else if len(plan.Tasks) != 1 {
		return usagef("%s names %d recordings: a text is aligned with one", spec.Inputs[0], len(plan.Tasks))
	}
	plan.Tasks[0].Replace = true // An output that is there may be of another text.
	layout.Gather, layout.KeepCues = true, keepsCues(c)
	faults, rules := newFaultReport(c, screen.Notice), watchRules(&layout)
	work.Layout, screen.files = faults.watch(layout), 1
	work.Load = func(ctx context.Context) (_ job.Model, err error) {
		a.Model, err = model.load(ctx, screen, work.Request)
		return a, err
	}
	result, err := work.Run(c.Context, plan.Tasks)
	if screen.close(); a.Model != nil {
		_ = a.Close() // every result has been read, with its error
	}
	if err == nil && result.Failed > 0 {
		return errReported
	} else if err == nil {
		a.reportMissing(screen.Notice)
		rules.summarize(screen.Notice)
		faults.summarize()
	}
	return err
}

// aligner is a model that gives a job the timed text in place of a transcript.
type aligner struct {
	*whisper.Model
	name, text string
	// subtitles is nil for a script.
	subtitles, result *transcript.Transcript
}

// markupExtensions are those of text files whose markup would pass for words.
var markupExtensions = strings.Fields(".ass .ssa .sbv .sub .lrc .smi .ttml .dfxp .xml .htm .html .rtf .tsv .csv .rttm .textgrid .doc .docx .odt .pdf")

// readArguments reads the text, and returns the job for the recording.
func (a *aligner) readArguments(c *cli.Context, notice func(string)) (job.Spec, error) {
	if c.NArg() != 2 {
		return job.Spec{}, usagef("name a recording, and then its text or its subtitles")
	}
	spec, err := specFromFlags(c)
	if err != nil {
		return spec, err
	}
	encoding, err := encodingFromFlags(c)
	if err != nil {
		return spec, err
	}
	path := spec.Inputs[1]
	spec.Inputs, a.name = spec.Inputs[:1], path
	spec.Read.Add(path)
	if info, err := os.Stat(spec.Inputs[0]); err == nil && info.IsDir() {
		return spec, usagef("%s is a folder: name one recording", spec.Inputs[0])
	}
	read := func(r io.Reader) (transcript.Format, error) { return a.read(r, encoding, notice) }
	var format transcript.Format
	switch {
	case job.HasMediaExtension(path):
		err = fmt.Errorf("%s is a recording: name the recording first, and then its text or its subtitles", path)
	case slices.Contains(markupExtensions, strings.ToLower(filepath.Ext(path))):
		err = fmt.Errorf("%s: give the text as plain text, srt, vtt or a JSON transcript", path)
	case path != job.Standard:
		format, err = readFile(path, read)
	case spec.Inputs[0] == job.Standard:
		err = errors.New("the recording and its text cannot both come from standard input")
	default:
		a.name = "standard input"
		if format, err = read(c.App.Reader); err != nil {
			err = fmt.Errorf("%s: %w", a.name, err)
		}
	}
	if err != nil {
		return spec, usageError{err}
	}
	if _, err := transcript.ParseFormat(filepath.Ext(spec.Output)); err != nil && len(spec.Formats) == 0 {
		spec.Formats = []transcript.Format{cmp.Or(format, transcript.SRT)}
	}
	if slices.Contains(spec.OutputFormats(), transcript.RTTM) {
		return spec, usagef("rttm holds speakers, which align does not tell apart: choose another format")
	}
	return spec, nil
}

// read returns the format of subtitles, or "" for any other text.
func (a *aligner) read(r io.Reader, encoding string, notice func(string)) (transcript.Format, error) {
	text, detected, err := job.ReadText(r, encoding)
	if err != nil {
		return "", err
	} else if detected != "" {
		notice(a.name + ": " + job.DetectedEncoding(detected))
	}
	format := job.SubtitleFormat(a.name, text)
	var saved *transcript.Transcript
	switch {
	case format != "":
		saved, err = transcript.ReadSubtitles(strings.NewReader(text))
		a.subtitles = saved
	case strings.HasPrefix(text, `{\rtf`):
		err = errors.New("it is rich text: save it as plain text")
	case strings.EqualFold(filepath.Ext(a.name), ".json") || strings.HasPrefix(text, `{"`):
		saved, err = transcript.Read(strings.NewReader(text))
	}
	if a.text = text; saved != nil {
		a.text = saved.Text()
	}
	return format, cmp.Or(err, script.Check(a.text))
}

func (a *aligner) Run(ctx context.Context, source whisper.Source, r whisper.Request, emit func(whisper.Update) error) (_ transcript.Info, err error) {
	if a.subtitles != nil {
		a.result, err = a.AlignSubtitles(ctx, source, a.subtitles, r)
	} else {
		a.result, err = a.Align(ctx, source, a.text, r)
	}
	if errors.Is(err, whisper.ErrMismatch) {
		err = fmt.Errorf("%s: %w", a.name, err)
	}
	if err != nil {
		return transcript.Info{}, err
	}
	return a.result.Info, emit(whisper.Update{Segments: slices.Concat(a.result.Segments, a.result.Discarded), Language: a.result.Language, Position: a.result.Duration})
}

// reportMissing tells of the text that was not found.
func (a *aligner) reportMissing(notice func(string)) {
	const mostListed, shown = 20, 60
	list := func(segments []transcript.Segment, fate string) {
		for _, s := range segments[:min(len(segments), mostListed)] {
			text := []rune(strings.Join(strings.Fields(s.Text), " "))
			if len(text) > shown {
				text = append(text[:shown], '…')
			}
			notice(fmt.Sprintf("%s: not found, and %s at %s: %s", a.name, fate, wording.Time(s.Start), string(text)))
		}
		if len(segments) > mostListed {
			notice(fmt.Sprintf("%s: and %d more, which -f json lists", a.name, len(segments)-mostListed))
		}
	}
	if a.result != nil {
		list(a.result.Discarded, "left out")
		list(slices.DeleteFunc(slices.Clone(a.result.Segments), func(s transcript.Segment) bool { return s.Doubtful == "" }), "kept")
	}
}
