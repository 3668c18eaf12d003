package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/whisper/whisper"
	checks "github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

const (
	speechCategory = "Speech"
	searchCategory = "Search"
)

// speechFlags are read by speechRequest.
func speechFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: speechCategory, Name: "language", Aliases: []string{"l"},
			Usage: "the spoken language's `CODE` or name, or several to choose from: de,en", DefaultText: "detect"},
		&cli.StringFlag{Category: speechCategory, Name: "task", Value: "transcribe", Usage: "the `TASK` is transcribe, or translate into English"},
		&cli.StringFlag{Category: speechCategory, Name: "prompt", Usage: "`TEXT` in the style to expect, up to 223 tokens"},
		&cli.PathFlag{Category: speechCategory, Name: "prompt-file", Usage: "read the prompt from `FILE`"},
		&cli.PathFlag{Category: speechCategory, Name: "vocabulary", Usage: "listen for the names and terms in `FILE`, one a line, up to 1,000"},
	}
}

// speechRequest returns what every command that listens asks of the model.
func speechRequest(c *cli.Context) (request whisper.Request, err error) {
	if request.Languages, err = parseLanguages(c.String("language")); err != nil {
		return request, usageError{err}
	}
	if c.IsSet("task") {
		if err := setTask(&request, c.String("task")); err != nil {
			return request, usageError{err}
		}
	}
	request.Prompt = c.String("prompt")
	if c.IsSet("prompt-file") {
		if c.IsSet("prompt") {
			return request, usagef("--prompt and --prompt-file exclude each other")
		}
		if request.Prompt, err = readFile(c.Path("prompt-file"), readPrompt); err != nil {
			return request, usagef("--prompt-file: %w", err)
		}
	}
	if c.IsSet("vocabulary") {
		if request.Vocabulary, err = readFile(c.Path("vocabulary"), readVocabulary); err != nil {
			return request, usagef("--vocabulary: %w", err)
		}
	}
	return request, nil
}

func parseLanguages(list string) ([]string, error) {
	if strings.EqualFold(list, "auto") {
		return []string{"auto"}, nil
	}
	return parseList(list, checks.ParseTag)
}

// setTask overrides the task that a fine-tune has of its own.
func setTask(request *whisper.Request, task string) error {
	if task != "transcribe" && task != "translate" {
		return fmt.Errorf("unknown task %q: choose from transcribe, translate", task)
	}
	request.Translate, request.Transcribe = task == "translate", task == "transcribe"
	return nil
}

func readPrompt(r io.Reader) (string, error) {
	text, err := transcript.ReadText(r)
	return strings.Join(strings.Fields(norm.NFC.String(text)), " "), err
}

func readVocabulary(r io.Reader) ([]string, error) {
	list, err := transcript.ReadVocabulary(r)
	if err == nil && len(list) == 0 {
		err = errors.New("it holds no names or terms")
	}
	return list, err
}

// searchFlags are read by searchRequest.
func searchFlags() []cli.Flag {
	text := func(name, usage, standard string) cli.Flag {
		return &cli.StringFlag{Category: searchCategory, Name: name, Usage: usage, DefaultText: standard}
	}
	return []cli.Flag{
		&cli.BoolFlag{Category: speechCategory, Name: "multilingual", Usage: "choose the language for each window, even among related ones"},
		&cli.BoolFlag{Category: speechCategory, Name: "word-timestamps", Usage: "time every word, as srt, vtt and json do anyway"},
		&cli.IntFlag{Category: searchCategory, Name: "beam-size", Value: 1, Usage: "search `N` sequences at temperature 0"},
		&cli.IntFlag{Category: searchCategory, Name: "best-of", Usage: "sample `N` sequences above temperature 0", Value: 5},
		text("patience", "end a beam search when `X` times the beams have finished", "1"),
		text("length-penalty", "rank sequences with the length exponent `X`, from 0 to 1", "by their mean"),
		text("temperature", "`LIST` of temperatures to try in turn", "0,0.2,0.4,0.6,0.8,1"),
		text("compression-ratio-threshold", "retry text that compresses more than `X` times, or off", "2.4"),
		text("logprob-threshold", "retry text with a mean log-probability under `X`, or off", "-1"),
		text("no-speech-threshold", "doubt a window with a no-speech probability over `X`, or off", "0.6"),
		text("suppress-tokens", "`LIST` of token ids never to write, where -1 is the symbols that are not speech", "-1"),
		&cli.BoolFlag{Category: searchCategory, Name: "sequential", Usage: "run openai/whisper's own algorithm, without the guards"},
		&cli.BoolFlag{Category: searchCategory, Name: "carry-prompt", Usage: "with --sequential, put the prompt before every window"},
		&cli.BoolFlag{Category: searchCategory, Name: "no-history", Usage: "with --sequential, keep earlier text out of the prompt"},
	}
}

// searchRequest is speechRequest with the settings of a whole recording's transcription.
func searchRequest(c *cli.Context) (whisper.Request, error) {
	request, err := speechRequest(c)
	if err != nil {
		return request, err
	}
	request.Multilingual, request.WordTimes = c.Bool("multilingual"), c.Bool("word-timestamps")
	request.BeamSize, request.BestOf = c.Int("beam-size"), c.Int("best-of")
	settings := whisper.Sequential{CarryPrompt: c.Bool("carry-prompt"), NoHistory: c.Bool("no-history")}
	if c.Bool("sequential") {
		request.Sequential = &settings
	} else if settings.CarryPrompt || settings.NoHistory {
		return request, usagef("--carry-prompt and --no-history need --sequential")
	}
	for name, set := range searchSetters(&request) {
		if c.IsSet(name) {
			if err := set(c.String(name)); err != nil {
				return request, usagef("--%s: %w", name, err)
			}
		}
	}
	return request, needPositive(c, "beam-size", "best-of")
}

// searchSetters parse the flags that this command line shares with openai/whisper's.
func searchSetters(r *whisper.Request) map[string]func(string) error {
	return map[string]func(string) error{
		"patience":                    into(&r.Patience, orNone(parseNumber)),
		"length-penalty":              into(&r.LengthPenalty, optionalNumber(nil)),
		"temperature":                 into(&r.Temperatures, listOf(parseNumber)),
		"compression-ratio-threshold": into(&r.CompressionThreshold, optionalNumber(new(math.MaxFloat64))),
		"logprob-threshold":           into(&r.LogProbThreshold, optionalNumber(new(-math.MaxFloat64))),
		"no-speech-threshold":         into(&r.NoSpeechThreshold, optionalNumber(new(math.MaxFloat64))),
		"suppress-tokens":             into(&r.Suppress, listOf(parseInteger)),
	}
}
