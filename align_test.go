package whisper_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/transcript"
)

func TestGivenWordsGetTheTimesOfTranscribedOnes(t *testing.T) {
	const lead = 2 // seconds of silence
	model, sound := loadTiny(t), readFile(t, testenv.Sample(t, "hello.wav"))
	heard, err := model.Transcribe(t.Context(), bytes.NewReader(sound), whisper.Request{WordTimes: true})
	if err != nil {
		t.Fatal(err)
	}
	source, err := audio.Open(t.Context(), bytes.NewReader(sound), audio.Options{})
	if err != nil {
		t.Fatal(err)
	}
	samples, length := make([]float32, 31*audio.SampleRate), lead*audio.SampleRate
	var n int
	for ; !errors.Is(err, io.EOF); length += n {
		if n, err = source.Read(samples[length:]); err != nil && !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	}
	var want []transcript.Word
	for _, segment := range heard.Segments {
		want = append(want, segment.Words...)
	}
	got, err := model.TimeWords(t.Context(), samples[:length], heard.Text(), "English")
	if err != nil || len(got) != len(want) || len(got) < 10 {
		t.Fatalf("got %v and %v, want %v", got, err, want)
	}
	for i, word := range got {
		if word.Text != want[i].Text || math.Abs(word.Start-lead-want[i].Start) > 0.1 || math.Abs(word.End-lead-want[i].End) > 0.15 {
			t.Errorf("got %v, want %v and %d s later", word, want[i], lead)
		}
	}

	for name, wrong := range map[string]struct {
		samples        int
		text, language string
	}{
		"no audio":       {0, "Hello", "en"},
		"too much audio": {len(samples), "Hello", "en"},
		"too much text":  {length, strings.Repeat("word ", 445), "en"},
		"no language":    {length, "Hello", "auto"},
	} {
		if _, err := model.TimeWords(t.Context(), samples[:wrong.samples], wrong.text, wrong.language); !errors.Is(err, whisper.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for _, text := range []string{strings.Repeat("word ", 444), "<|endoftext|> ♪", "…"} {
		if got, err := model.TimeWords(t.Context(), samples[:audio.SampleRate/50], text, "en"); err != nil || len(got) == 0 {
			t.Errorf("%.20q in one step: got %v and %v", text, got, err)
		}
	}
}
