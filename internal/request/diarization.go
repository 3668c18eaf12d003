package request

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whisper/whisper/audio"
)

// Diarization says how to tell speakers apart. The zero value finds how many there are,
// and calls them "Speaker 1", "Speaker 2" and so on, in order of appearance.
type Diarization struct {
	// Count is how many people speak, up to 100, or 0 if that is not known.
	Count int
	// Names are given in order of appearance to the speakers whose voices are not Known.
	// Each has up to 100 characters, and they may be fewer than the speakers.
	Names []string
	// Known are up to 100 samples of people who may speak. Several may have one name.
	Known []Voice
}

// Voice is a sample of one person's speech. Nothing of it is kept after the transcription.
type Voice struct {
	Name string
	// Samples are from 1 to 120 s of audio, at 16 kHz in one channel.
	Samples []float32
}

// Limits on a Diarization.
const (
	MaxSpeakers     = 100
	MaxVoices       = 100
	MinVoiceSeconds = 1
	MaxVoiceSeconds = 120
	maxNameLength   = 100
)

// Check returns the error, matching ErrInvalid, with which any model would refuse it. Nil passes.
func (d *Diarization) Check() error {
	switch {
	case d == nil:
		return nil
	case d.Count < 0 || d.Count > MaxSpeakers:
		return Invalidf("the number of speakers, %d, is not from 1 to %d", d.Count, MaxSpeakers)
	case len(d.Names) > MaxSpeakers:
		return Invalidf("%d speakers are named, and the limit is %d", len(d.Names), MaxSpeakers)
	case d.Count > 0 && len(d.Names) > d.Count:
		return Invalidf("%d speakers are named, but the number of speakers is %d", len(d.Names), d.Count)
	case len(d.Known) > MaxVoices:
		return Invalidf("%d samples of voices are given, and the limit is %d", len(d.Known), MaxVoices)
	}
	for i, name := range d.Names {
		if err := checkName(name); err != nil {
			return err
		}
		if slices.ContainsFunc(d.Names[:i], func(other string) bool { return slices.Equal(strings.Fields(other), strings.Fields(name)) }) {
			return Invalidf("two speakers are named %q", name)
		}
	}
	for _, voice := range d.Known {
		if err := voice.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Check returns an error that matches ErrInvalid, unless the name and the length of the sample are within the limits.
func (v Voice) Check() error {
	if err := checkName(v.Name); err != nil {
		return err
	}
	switch seconds := float64(len(v.Samples)) / audio.SampleRate; {
	case seconds < MinVoiceSeconds:
		return Invalidf("the sample of %q lasts %.2f s, and needs at least %d s", v.Name, math.Floor(100*seconds)/100, MinVoiceSeconds)
	case seconds > MaxVoiceSeconds:
		return Invalidf("the sample of %q is longer than the limit of %d s", v.Name, MaxVoiceSeconds)
	case slices.ContainsFunc(v.Samples, func(x float32) bool { return !within(math.Abs(float64(x)), math.MaxFloat32) }):
		return Invalidf("the sample of %q holds a value that is not a number", v.Name)
	}
	return nil
}

func checkName(name string) error {
	switch {
	case !strings.ContainsFunc(name, func(r rune) bool { return unicode.IsGraphic(r) && !unicode.IsSpace(r) }):
		return Invalidf("a speaker's name is empty")
	case utf8.RuneCountInString(name) > maxNameLength:
		return Invalidf("the speaker's name %.20q... is longer than the limit of %d characters", name, maxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return Invalidf("the speaker's name %q is not one line of UTF-8 text", name)
	}
	return nil
}
