package cut_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/scripted"
)

func cutAll(t *testing.T, source cut.Source, start int64, streaming bool) (all []cut.Window) {
	t.Helper()
	cutter, err := cut.From(source, start)
	for cutter.Streaming = streaming; err == nil; {
		var w cut.Window
		if w, err = cutter.Next(t.Context()); err == nil {
			all = append(all, w)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return all
}

func TestWindowsKeepEverySoundAndItsTime(t *testing.T) {
	r, random := new(scripted.Recording), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		r.Pause([]float64{0.5, 1.9, 2.1, 4, 19, 33, 130}[random.IntN(7)]).Say(scripted.FirstWord, 1+random.IntN(30))
	}
	r.Pause(5)
	for streaming, longest := range map[bool]float64{false: 120, true: 30} {
		all, heard := cutAll(t, r.Source(), 0, streaming), make([]float32, len(r.Samples))
		for _, w := range all {
			if len(w.Samples) > cut.WindowSamples || cut.Seconds(w.End-w.Start) > longest {
				t.Fatalf("a window has %g s, and stands for %g", cut.Seconds(len(w.Samples)), cut.Seconds(w.End-w.Start))
			}
			for step := range w.Steps() {
				start, _, _ := w.Place(w.Time(step), w.Time(step+1))
				copy(heard[int(start*speech.StepsPerSecond+0.5)*speech.Step:], w.Part(step, step+1).Samples)
			}
		}
		if !slices.Equal(heard, r.Samples) || all[len(all)-1].End != int64(len(r.Samples)) {
			t.Errorf("streaming %t: the windows do not add up to the source", streaming)
		}
		if rest := cutAll(t, &scripted.Source{Samples: r.Samples, Chunk: 777}, all[3].Start, streaming); !reflect.DeepEqual(rest, all[3:]) {
			t.Errorf("streaming %t: small reads from the fourth window on give other windows", streaming)
		}
	}
}

func TestAPieceWithoutItsLullsHasAnotherExtent(t *testing.T) {
	w := cutAll(t, new(scripted.Recording).Say(scripted.FirstWord, 5).Pause(9).Say(scripted.FirstWord, 5).Source(), 0, false)[0]
	plain := cut.Piece{Samples: w.Samples}
	if w.Extent() == plain.Extent() || w.Part(0, 50).Extent() == plain.Part(0, 50).Extent() {
		t.Errorf("a journal would take %v for a piece that omits nothing", w.Extent())
	}
}
