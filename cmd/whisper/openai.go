package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/transcript"
)

// openAICall is a command line in openai/whisper's form: whisper FILE... --flag value.
type openAICall struct {
	transcribeCall
	layout      transcript.Options
	sequential  whisper.Sequential
	history     *bool
	temperature float64
	increment   *float64
	verbose     bool
	modelDir    string
}

// isOpenAICall reports whether the arguments start with a file or one of its flags, and not with a command.
func isOpenAICall(app *cli.App, args []string) bool {
	if len(args) == 0 || app.Command(args[0]) != nil || slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		return false
	}
	if slices.Contains([]string{"help", "--version", "-v", "--generate-bash-completion"}, args[0]) {
		return false
	}
	// A plain word that names no file is more likely a mistyped command.
	_, err := os.Stat(args[0])
	return err == nil || strings.ContainsAny(args[0], `./\`) || strings.HasPrefix(args[0], "-")
}

func runOpenAI(c *cli.Context, args []string) error {
	call := newOpenAICall()
	if err := call.parse(args); err != nil {
		return usageError{err}
	}
	for _, input := range call.spec.Inputs {
		if _, err := os.Stat(input); err != nil && c.App.Command(input) != nil {
			return usagef("the command comes before its flags: whisper %s ...", input)
		}
	}
	call.spec.Read = filesRead(c, call.spec.Inputs)
	screen := newDisplay(c, false)
	if call.modelDir != "" {
		screen.Notice("--model_dir has no effect: models are kept under HF_HOME, and --model takes a path")
	}
	if call.verbose {
		screen.echo = call.echo
	}
	return call.run(c, screen)
}

func newOpenAICall() *openAICall {
	call := &openAICall{increment: new(0.2), verbose: true}
	call.spec.OutputDir = "."
	call.spec.Formats, _ = parseOpenAIFormat("all")
	call.model = modelCall{os.Getenv(modelVariable), whisper.Options{Device: os.Getenv(deviceVariable)}}
	call.job.Layout = func(output job.Output) transcript.Options {
		layout := call.layout
		layout.BySegment = output.Format == transcript.TXT || output.Format == transcript.TSV ||
			call.job.Request.Sequential != nil && !call.job.Request.WordTimes
		return layout
	}
	return call
}

// setters has a function for each flag, all of which take a value.
func (o *openAICall) setters() map[string]func(string) error {
	request, layout := &o.job.Request, &o.layout.Layout
	setters := map[string]func(string) error{}
	for name, set := range searchSetters(request) {
		setters[strings.ReplaceAll(name, "-", "_")] = set
	}
	maps.Copy(setters, map[string]func(string) error{
		"model":                             into(&o.model.name, parseText),
		"model_dir":                         into(&o.modelDir, parseText),
		"device":                            into(&o.model.options.Device, parseText),
		"threads":                           into(&o.model.options.Threads, orNone(parseInteger)),
		"fp16":                              into(new(bool), parseTruth), // the device picks its precision
		"output_dir":                        into(&o.spec.OutputDir, parseText),
		"output_format":                     into(&o.spec.Formats, parseOpenAIFormat),
		"verbose":                           into(&o.verbose, parseTruth),
		"task":                              func(task string) error { return setTask(request, task) },
		"language":                          into(&request.Languages, orNone(parseLanguages)),
		"initial_prompt":                    into(&request.Prompt, parseText),
		"temperature":                       into(&o.temperature, parseNumber),
		"temperature_increment_on_fallback": into(&o.increment, optionalNumber(nil)),
		"best_of":                           into(&request.BestOf, orNone(parseInteger)),
		"beam_size":                         into(&request.BeamSize, orNone(parseInteger)),
		"word_timestamps":                   into(&request.WordTimes, parseTruth),
		"highlight_words":                   into(&o.layout.Highlight, parseTruth),
		"max_line_width":                    into(&layout.LineWidth, orNone(parseInteger)),
		"max_line_count":                    into(&layout.LineCount, orNone(parseInteger)),
		"max_words_per_line":                into(&layout.WordCount, orNone(parseInteger)),
		"carry_initial_prompt":              into(&o.sequential.CarryPrompt, parseTruth),
		"condition_on_previous_text":        into(&o.history, pointerTo(parseTruth)),
		"prepend_punctuations":              into(&o.sequential.PrependPunctuation, pointerTo(parseText)),
		"append_punctuations":               into(&o.sequential.AppendPunctuation, pointerTo(parseText)),
		"clip_timestamps":                   into(&o.sequential.Clips, listOf(parseNumber)),
		"hallucination_silence_threshold":   into(&o.sequential.HallucinationSilence, orNone(parseNumber)),
	})
	return setters
}

// parse follows Python's argparse: a flag may be cut short, and joined to its value.
func (o *openAICall) parse(args []string) error {
	setters := o.setters()
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			o.spec.Inputs, args = append(o.spec.Inputs, args...), nil
		case arg == "--overwrite":
			o.spec.Overwrite = true
		case arg == job.Standard || !strings.HasPrefix(arg, "-"):
			o.spec.Inputs = append(o.spec.Inputs, arg)
		default:
			name, value, joined, err := splitOpenAIFlag(arg, setters)
			if err != nil {
				return err
			}
			if !joined {
				if len(args) == 0 || strings.HasPrefix(args[0], "--") {
					return fmt.Errorf("--%s needs a value", name)
				}
				value, args = args[0], args[1:]
			}
			if err := setters[name](value); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
		}
	}
	return o.settle()
}

func splitOpenAIFlag(arg string, setters map[string]func(string) error) (name, value string, joined bool, err error) {
	if name, ok := map[string]string{"-o": "output_dir", "-f": "output_format"}[arg[:2]]; ok {
		return name, strings.TrimPrefix(arg[2:], "="), len(arg) > 2, nil
	}
	typed, value, joined := strings.Cut(arg, "=")
	name, long := strings.CutPrefix(typed, "--")
	name = strings.ReplaceAll(name, "-", "_")
	matches := slices.DeleteFunc(slices.Sorted(maps.Keys(setters)), func(known string) bool {
		return !long || !strings.HasPrefix(known, name)
	})
	switch {
	case len(matches) == 0:
		err = fmt.Errorf("%s is not a flag of openai/whisper's command line (see whisper transcribe --help for ours)", typed)
	case len(matches) == 1 || matches[0] == name:
		name = matches[0]
	default:
		err = fmt.Errorf("%s could be --%s", typed, strings.Join(matches, " or --"))
	}
	return name, value, joined, err
}

// settle turns the flags that depend on each other into the request.
func (o *openAICall) settle() error {
	const smallestIncrement, openAIBeams = 0.01, 5
	request := &o.job.Request
	if o.increment != nil && *o.increment < smallestIncrement {
		return fmt.Errorf("--temperature_increment_on_fallback must be at least %g, or None", smallestIncrement)
	}
	request.Temperatures = []float64{o.temperature}
	for i := 1.0; o.increment != nil && o.temperature >= 0 && o.temperature+i**o.increment <= 1+1e-6; i++ {
		request.Temperatures = append(request.Temperatures, min(o.temperature+i**o.increment, 1))
	}
	if request.Patience != 0 {
		request.BeamSize = cmp.Or(request.BeamSize, openAIBeams)
	}
	// These settings exist only in openai/whisper's own algorithm, so they select it.
	s := &o.sequential
	s.NoHistory = o.history != nil && !*o.history
	clipped := len(s.Clips) > 0 && !slices.Equal(s.Clips, []float64{0})
	if clipped || o.history != nil && *o.history || s.HallucinationSilence != 0 || s.PrependPunctuation != nil || s.AppendPunctuation != nil {
		request.Sequential = s
	}
	o.spec.OutputDir = cmp.Or(o.spec.OutputDir, ".")
	return o.layout.Validate()
}

// echo is the line that --verbose prints for a segment.
func (o *openAICall) echo(input string, segment transcript.Segment) string {
	stamp := func(seconds float64) string {
		millis := int(seconds*1000 + 0.5)
		text := fmt.Sprintf("%02d:%02d:%02d.%03d", millis/3600000, millis/60000%60, millis/1000%60, millis%1000)
		return strings.TrimPrefix(text, "00:")
	}
	line := fmt.Sprintf("[%s --> %s] %s", stamp(segment.Start), stamp(segment.End), segment.Text)
	if len(o.spec.Inputs) > 1 || o.spec.Inputs[0] != input { // files run side by side, so their lines mix
		return input + ": " + line
	}
	return line
}

func parseOpenAIFormat(name string) ([]transcript.Format, error) {
	if name == "all" {
		name = "txt,vtt,srt,tsv,json"
	}
	formats, err := parseList(name, transcript.ParseFormat)
	if slices.Contains(formats, transcript.RTTM) {
		return nil, errors.New("rttm needs speakers: use whisper transcribe -f rttm")
	}
	return formats, err
}
