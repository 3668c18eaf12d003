package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

const (
	namesField      = "known_speaker_names"
	referencesField = "known_speaker_references"
	countField      = "num_speakers"
)

// The limits on all of a request's samples of voices together, which are held in memory.
const (
	maxReferences       = 32
	maxReferenceText    = 16 << 20 // bytes
	maxReferenceSeconds = 300
)

// parseSpeakers returns nil unless the format shows speakers.
func parseSpeakers(ctx context.Context, fields url.Values, format string, warn *warnings) (*whisper.Diarization, error) {
	if format != formatDiarized {
		for _, name := range []string{namesField, referencesField, countField} {
			if fields.Get(name) != "" {
				return nil, badField(name, "%s needs the response_format %s", name, formatDiarized)
			}
		}
		return nil, nil //nolint:nilnil // which is what a Request takes
	}
	var d whisper.Diarization
	var err error
	if text := fields.Get(countField); text != "" {
		if d.Count, err = strconv.Atoi(text); err != nil || d.Count < 1 || d.Count > request.MaxSpeakers {
			return nil, badField(countField, "%s is %.40q, not a whole number from 1 to %d", countField, text, request.MaxSpeakers)
		}
	}
	if d.Known, err = parseVoices(ctx, fields[namesField], fields[referencesField], warn); err != nil {
		return nil, err
	}
	for i := 0; len(d.Names) < cmp.Or(d.Count, request.MaxSpeakers); i++ {
		if label := letters(i); !slices.ContainsFunc(d.Known, func(voice whisper.Voice) bool { return voice.Name == label }) {
			d.Names = append(d.Names, label)
		}
	}
	return &d, nil
}

// letters returns OpenAI's label for a speaker without a name: A to Z, and then AA.
func letters(index int) string {
	const alphabet = 26
	if index < alphabet {
		return string(rune('A' + index))
	}
	return letters(index/alphabet-1) + letters(index%alphabet)
}

func parseVoices(ctx context.Context, names, references []string, warn *warnings) (voices []whisper.Voice, err error) {
	switch {
	case len(names) != len(references):
		return nil, badField(referencesField, "there are %d %s and %d %s: each name needs one", len(names), namesField, len(references), referencesField)
	case len(names) > maxReferences:
		return nil, badField(referencesField, "%d references are more than the limit of %d", len(names), maxReferences)
	}
	samples := 0
	for i, name := range names {
		if err := (&whisper.Diarization{Names: []string{name}}).Check(); err != nil {
			return nil, badField(namesField, "%v", err)
		}
		which := fmt.Sprintf("%s[%d]", referencesField, i)
		voice, err := readVoice(ctx, strings.TrimSpace(name), references[i], func(message string) { warn.add(which + ": " + message) })
		if err != nil {
			return nil, blameField(referencesField, err, which)
		}
		if samples += len(voice.Samples); samples > maxReferenceSeconds*audio.SampleRate {
			return nil, badField(referencesField, "the references together are longer than the limit of %d s", maxReferenceSeconds)
		}
		voices = append(voices, voice)
	}
	return voices, nil
}

// readVoice decodes a data URL. No other kind is ever fetched.
func readVoice(ctx context.Context, name, reference string, warn func(string)) (whisper.Voice, error) {
	header, payload, _ := strings.Cut(reference, ",")
	if header = strings.ToLower(header); !strings.HasPrefix(header, "data:") || !strings.HasSuffix(header, ";base64") {
		return whisper.Voice{}, errors.New("it is not a data URL in base64, such as data:audio/wav;base64,UklG")
	}
	data, err := base64.StdEncoding.DecodeString(payload)
	if err != nil {
		return whisper.Voice{}, err
	}
	source, err := audio.Open(ctx, bytes.NewReader(data), audio.Options{Warn: warn})
	if err != nil {
		return whisper.Voice{}, err
	}
	defer source.Close() //nolint:errcheck // it always returns nil
	return whisper.ReadVoice(name, source)
}

type diarizedResult struct {
	Task     string  `json:"task"`
	Duration float64 `json:"duration"`
	briefResult
	Segments []diarizedSegment `json:"segments"`
}

// diarizedSegment is also the event for a segment.
type diarizedSegment struct {
	Type    string  `json:"type"`
	ID      string  `json:"id"`
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Speaker string  `json:"speaker"`
	Text    string  `json:"text"`
}

func newDiarizedResult(c call, result *transcript.Transcript, brief briefResult) diarizedResult {
	diarized := diarizedResult{Task: c.task, Duration: result.Duration, briefResult: brief, Segments: []diarizedSegment{}}
	for _, segment := range result.Segments {
		diarized.Segments = append(diarized.Segments, newDiarizedSegment(segment))
	}
	return diarized
}

func newDiarizedSegment(s transcript.Segment) diarizedSegment {
	return diarizedSegment{"transcript.text.segment", fmt.Sprint("seg_", s.ID), s.Start, s.End, s.Speaker, strings.TrimSpace(s.Text)}
}
