package parakeet_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/sound"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/quant"
)

const longest = 30 * audio.SampleRate

// speech returns 30 s of it.
func speech(t testing.TB) []float32 {
	clip := sound.Read(t, testenv.Sample(t, "hello.wav"))
	return slices.Repeat(clip, longest/len(clip)+1)[:longest]
}

func TestAWindowOwesNothingToItsNeighboursOrTheThreads(t *testing.T) {
	all := speech(t)
	clips := [][]float32{all[:9000], nil, all, all[1:], all[500:659], all[2:], all[3:], all[7000:7320], all[100:50000]} // for two passes
	for _, precision := range []cpu.Precision{cpu.F32, cpu.Int8} {
		open := func(threads, windows int) runner {
			device := onCPU(t, cpu.Options{Precision: precision, Threads: threads})
			return newRunner(t, device, littleTensors(), parakeet.BatchOptions{Windows: windows, Samples: longest})
		}
		together, alone := open(1, len(clips)).hear(clips...), open(3, 1)
		for i, clip := range clips {
			if want := alone.hear(clip)[0]; !slices.Equal(together[i], want) || len(clip) == longest && len(want) < 20 {
				t.Errorf("%s: clip %d gives\n%v in a batch, and\n%v alone", precision, i, together[i], want)
			}
		}
	}
}

func TestWeightsThatAllTokensShareCostNoPrecision(t *testing.T) {
	clip, tensors := speech(t)[:4*audio.SampleRate], littleTensors()
	hear := func() []backend.Token {
		return newRunner(t, onCPU(t, cpu.Options{}), tensors, parakeet.BatchOptions{Windows: 1, Samples: len(clip)}).hear(clip)[0]
	}
	want, joint := hear(), tensors["joint.head.weight"]
	weights := joint.Float32s()
	for token := range little.Tokens {
		weights[token*little.SearchWidth] += 30
	}
	tensors["joint.head.weight"] = quant.FromFloat32(weights, joint.Shape...)
	if got := hear(); len(want) == 0 || !slices.EqualFunc(got, want, alike) {
		t.Errorf("the tokens are\n%v, not\n%v", got, want)
	}
}

func TestWhatPassesALimitIsRefused(t *testing.T) {
	r := newRunner(t, onCPU(t, cpu.Options{}), littleTensors(), parakeet.BatchOptions{Windows: 2, Samples: 16000})
	if err := r.Encode([][]float32{make([]float32, 16001)}, []int{0}); err == nil || !strings.Contains(err.Error(), "the limit is 16000") {
		t.Errorf("a long clip gives %v", err)
	}
	r.hear(make([]float32, 16000))
	for _, search := range []backend.Search{{To: 14}, {From: -1}, {From: 2, To: 1}, {Window: 1, To: 1}, {Given: make([]int32, backend.MaxGiven+1)}} {
		_, searched := r.Search([]backend.Search{search})
		if _, rated := r.Rate(search, 0); searched == nil || rated == nil {
			t.Errorf("%+v gives %v and %v", search, searched, rated)
		}
	}
	check(t, r.Wait())
}

func TestSamplesThatAreNotNumbersAreAnError(t *testing.T) {
	clip := speech(t)[:16000]
	clip[9000] = float32(math.NaN())
	for _, level := range cpu.Levels() {
		for _, precision := range []cpu.Precision{cpu.F32, cpu.Int8} {
			device := onCPU(t, cpu.Options{Precision: precision, Level: level})
			r := newRunner(t, device, littleTensors(), parakeet.BatchOptions{Windows: 1, Samples: len(clip)})
			check(t, r.Encode([][]float32{clip}, []int{0}))
			if tokens, err := r.Search([]backend.Search{r.Whole(0)}); !errors.Is(err, backend.ErrNotFinite) {
				t.Errorf("%s in %s: got %v, %v", level, precision, tokens, err)
			}
		}
	}
}

func BenchmarkWindows(b *testing.B) {
	clips := slices.Repeat([][]float32{speech(b)}, 4)
	r := newRunner(b, onCPU(b, cpu.Options{}), parakeet.V3.Random(1), parakeet.BatchOptions{Windows: len(clips), Samples: longest})
	for b.Loop() {
		r.hear(clips...)
	}
	b.ReportMetric(float64(30*len(clips)*b.N)/b.Elapsed().Seconds(), "x-real-time")
}
