package whisper_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
)

func TestAScriptGetsTheTimesAtWhichItWasSpoken(t *testing.T) {
	const offset = 100
	model, text := loadTiny(t), string(readFile(t, testenv.Sample(t, "timed/ferry.txt")))
	source, err := audio.Open(t.Context(), bytes.NewReader(readFile(t, testenv.Sample(t, "timed/ferry.opus"))), audio.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, r := range map[string]whisper.Request{"translate": {Translate: true}, "offset": {Offset: math.NaN()}} {
		if _, err := model.Align(t.Context(), source, text, r); !errors.Is(err, whisper.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	got, err := model.Align(t.Context(), source, text, whisper.Request{Offset: offset})
	if err != nil {
		t.Fatal(err)
	}
	if want := " " + strings.Join(strings.Fields(text), " "); got.Text() != want || len(got.Segments) != 12 {
		t.Fatalf("got %d segments of %q, and discarded %v", len(got.Segments), got.Text(), got.Discarded)
	}
	rows, count, total := strings.Split(string(readFile(t, testenv.Sample(t, "timed/ferry.words.tsv"))), "\n"), 0, 0.0
	for _, segment := range got.Segments {
		for _, word := range segment.Words {
			var start, end float64
			if _, err := fmt.Sscan(rows[count], &start, &end); err != nil {
				t.Fatal(err)
			}
			count, total = count+1, total+math.Abs(word.Start-offset-start)+math.Abs(word.End-offset-end)
		}
	}
	if mean := total / float64(2*count); mean > 0.06 {
		t.Errorf("the edges are off by %.3f s", mean)
	}
}
