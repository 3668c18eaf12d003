package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"
)

// maxTime is the latest time that a transcript may hold: 1,000 hours.
const maxTime = 1000 * 3600

// A value takes up to 200 bytes of memory for as few as two of the file, so values are counted
// first, by their commas and braces. An hour with word times has 51,000, of which 10,000 are objects.
const maxValues, maxObjects = 6_000_000, 1_200_000

// maxWords bounds the words of the text, each of which gets a time whether the file has one or not.
// In scripts without spaces, each character gets one, and charactersPerWord count as a word.
const maxWords, charactersPerWord = maxObjects, 4

var errTooLarge = fmt.Errorf("larger than the limit for a transcript: %d words and segments, or %d values", maxObjects, maxValues)

// savedSegment tells a field that is missing from one that is zero.
type savedSegment struct {
	Segment
	Start *float64 `json:"start"`
	End   *float64 `json:"end"`
	Text  *string  `json:"text"`
}

// Read reads a transcript saved as JSON, by this package or by openai/whisper.
// Where a segment's text was edited and its words were not, the text counts, and so does its speaker.
func Read(r io.Reader) (*Transcript, error) {
	text, err := ReadText(r)
	if err != nil {
		return nil, fmt.Errorf("not a JSON transcript: %w", err)
	}
	if strings.Count(text, ",") > maxValues || strings.Count(text, "{") > maxObjects {
		return nil, errTooLarge
	}
	// Segments are decoded one by one, so that a fault is named by its place and stops the reading.
	var saved struct {
		Info
		Version   int               `json:"version"`
		Segments  []json.RawMessage `json:"segments"`
		Discarded []json.RawMessage `json:"discarded"`
		Turns     []json.RawMessage `json:"turns"`
	}
	err = json.Unmarshal([]byte(text), &saved)
	var syntax *json.SyntaxError
	switch {
	case saved.Version > jsonVersion:
		return nil, fmt.Errorf("the transcript has version %d, and this program reads up to %d: update it", saved.Version, jsonVersion)
	case errors.As(err, &syntax):
		line := 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
		return nil, fmt.Errorf("not a JSON transcript: line %d: %w", line, err)
	case err != nil:
		return nil, fmt.Errorf("not a transcript: %w", describe(err))
	case saved.Segments == nil:
		return nil, errors.New(`not a transcript: it has no "segments"`)
	}
	transcript := &Transcript{Info: saved.Info, Segments: slices.Grow([]Segment(nil), min(len(saved.Segments), maxObjects))}
	words := 0.0
	for index, raw := range append(saved.Segments, saved.Discarded...) {
		segment, err := readSegment(raw)
		if err != nil {
			return nil, fmt.Errorf("segment %d: %w", index, err)
		}
		if words += max(countWords(segment.Text), countWords(joinWords(segment.Words))); words > maxWords {
			return nil, errTooLarge
		}
		if len(segment.Words) > 0 {
			segment.Words = segment.timedWords()
			segment.followSpeaker()
		}
		if index >= len(saved.Segments) && segment.Discarded == "" {
			segment.Discarded = "no reason given"
		}
		transcript.Add(segment)
	}
	for index, raw := range saved.Turns {
		turn, err := readTurn(raw)
		if err != nil {
			return nil, fmt.Errorf("turn %d: %w", index, err)
		}
		transcript.Turns = append(transcript.Turns, turn)
	}
	return transcript, checkTimes(saved.Duration)
}

func readTurn(raw []byte) (Turn, error) {
	turn := Turn{Start: math.NaN(), End: math.NaN()}
	switch err := json.Unmarshal(raw, &turn); {
	case err != nil:
		return Turn{}, describe(err)
	case !(turn.Start <= turn.End) || oneLine(turn.Speaker) == "":
		return Turn{}, errors.New(`it needs a "speaker", a "start", and an "end" that is no earlier`)
	}
	return turn, checkTimes(turn.Start, turn.End)
}

func readSegment(raw []byte) (Segment, error) {
	var saved savedSegment
	if err := json.Unmarshal(raw, &saved); err != nil {
		return Segment{}, describe(err)
	}
	if saved.Start == nil || saved.End == nil || saved.Text == nil {
		return Segment{}, errors.New(`it needs "start", "end" and "text"`)
	}
	segment := saved.Segment
	segment.Start, segment.End, segment.Text = *saved.Start, *saved.End, *saved.Text
	return segment, segment.checkTimes()
}

// countWords counts the pieces of a text without making them.
func countWords(text string) (words float64) {
	previous := ' '
	for _, r := range text {
		switch {
		case isBlank(r), unicode.IsMark(r) && !isBlank(previous):
		case isUnspaced(r):
			words += 1.0 / charactersPerWord
		case isBlank(previous) || isUnspaced(previous):
			words++
		}
		previous = r
	}
	return words
}

// describe words a mismatch of types for someone who sees the file and not this code.
func describe(err error) error {
	var mismatch *json.UnmarshalTypeError
	switch {
	case !errors.As(err, &mismatch):
		return err
	case mismatch.Field == "":
		return fmt.Errorf("want a JSON object, found a JSON %s", mismatch.Value)
	default:
		field := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		return fmt.Errorf("%q cannot be a JSON %s", field, mismatch.Value)
	}
}

func (s *Segment) checkTimes() error {
	for _, word := range s.Words {
		if err := checkTimes(word.Start, word.End); err != nil {
			return fmt.Errorf("word %q: %w", word.Text, err)
		}
	}
	return checkTimes(s.Start, s.End)
}

func checkTimes(times ...float64) error {
	for _, time := range times {
		if !within(time, 0, maxTime) {
			return fmt.Errorf("the time %g s is not between 0 and %d hours", time, maxTime/3600)
		}
	}
	return nil
}

// within is false for NaN.
func within(value, low, high float64) bool { return value >= low && value <= high }
