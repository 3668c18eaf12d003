package cut_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/scripted"
)

func windows(t *testing.T, source cut.Source, start int64) (extents []cut.Extent, err error) {
	cutter, err := cut.From(source, start)
	for err == nil {
		var p cut.Window
		if p, err = cutter.Next(t.Context()); err == nil {
			extents = append(extents, p.Extent())
		}
	}
	return extents, err
}

func TestWindowsEndInPausesWhateverTheReads(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 20)
	whole, err := windows(t, r.Source(), 0)
	if last := whole[len(whole)-1]; !errors.Is(err, io.EOF) || last.Start+int64(last.Samples) != int64(len(r.Samples)) {
		t.Fatalf("got %v and %v", whole, err)
	}
	for _, w := range whole[:len(whole)-1] {
		// A sentence is 3.9 s of words and 0.6 s of silence.
		if end := cut.Seconds(w.Start + int64(w.Samples)); w.Samples < cut.Earliest || w.Samples > cut.WindowSamples || math.Mod(end, 4.5) < 3.9 {
			t.Errorf("a window of %g s ends at %g s", cut.Seconds(w.Samples), end)
		}
	}
	if trickled, _ := windows(t, &scripted.Source{Samples: r.Samples, Chunk: 777}, 0); !slices.Equal(trickled, whole) {
		t.Errorf("small reads give %v, want %v", trickled, whole)
	}
	if rest, _ := windows(t, r.Source(), whole[1].Start); !slices.Equal(rest, whole[1:]) {
		t.Errorf("from the second window on: got %v, want %v", rest, whole[1:])
	}
}

// skipping leaves out some more or fewer samples than it is asked to.
type skipping struct {
	scripted.Source
	more, skipped int64
}

func (s *skipping) Skip(samples int64) (int64, error) {
	s.skipped = samples + s.more
	s.Samples = s.Samples[s.skipped:]
	return s.skipped, nil
}

func TestASourceMaySkipWhatIsDone(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 20)
	whole, _ := windows(t, r.Source(), 0)
	for more, fine := range map[int64]bool{0: true, -777: true, 1: false} {
		source := &skipping{Source: *r.Source(), more: more}
		rest, err := windows(t, source, whole[1].Start)
		if source.skipped == 0 || errors.Is(err, io.EOF) != fine || fine && !slices.Equal(rest, whole[1:]) {
			t.Errorf("skipping %d samples gave %v and %v", source.skipped, rest, err)
		}
	}
	if _, err := windows(t, r.Source(), 1e7); err == nil || !strings.Contains(err.Error(), "ends before the place") {
		t.Errorf("a start past the end gives %v", err)
	}
}

func TestHalvesMeetInAPause(t *testing.T) {
	p := cut.Piece{Samples: new(scripted.Recording).Talk(scripted.FirstWord, 2).Samples, Start: 16000, Depth: 1}
	halves := p.Halves()
	second := p.At(halves[1])
	if halves[0].Samples+halves[1].Samples != len(p.Samples) || second.Depth != 2 || !scripted.Within(second.Time(0), 4.9, 5.5) {
		t.Errorf("got %v", halves)
	}
}
