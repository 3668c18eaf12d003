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
