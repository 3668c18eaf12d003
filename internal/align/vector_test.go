package align

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestVectorsEqualTheirTwins(t *testing.T) {
	for length := 1; length < 5*vectorStep; length++ {
		got := make([]float32, length+1)
		for i := range got {
			got[i] = 20 * float32(rand.NormFloat64())
		}
		got[length/2] = float32(math.Inf(-1))
		want, peak := slices.Clone(got), greatest(got[:length])
		if peak != greatestPlain(got[:length]) {
			t.Fatalf("the greatest of %v is not %v", got, peak)
		}
		total, wantTotal := toRoots(got[:length], peak), rootsPlain(want[:length], peak)
		if !slices.Equal(got, want) || math.Abs(float64(total-wantTotal)) > 1e-5 {
			t.Fatalf("the roots are %v with %v, want %v with %v", got, total, want, wantTotal)
		}
		values := slices.Clone(got[1:])
		addScaled(got, values, 0.3)
		if addScaledPlain(want, values, 0.3); !slices.Equal(got, want) {
			t.Fatalf("the sums are %v, want %v", got, want)
		}
	}
}

func TestLogsAndPowersEqualTheirTwins(t *testing.T) {
	got := make([]float32, 100*vectorStep+3)
	for i := range got {
		got[i] = 110*rand.Float32() - 100
	}
	for _, pair := range [][2]func([]float32){{toExps, expsPlain}, {toLogs, logsPlain}} {
		want := slices.Clone(got)
		pair[0](got)
		pair[1](want)
		for i := range got {
			if !(math.Abs(float64(got[i]/want[i])-1) < 1e-5) && got[i] != want[i] {
				t.Fatalf("got %v, want %v", got[i], want[i])
			}
		}
	}
	if got, want := sum(got), sumPlain(got); math.Abs(float64(got/want)-1) > 1e-4 {
		t.Errorf("the sum is %v, want %v", got, want)
	}
}
