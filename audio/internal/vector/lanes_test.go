package vector

import (
	"math"
	"slices"
	"testing"
)

func TestCollectUndoesDeal(t *testing.T) {
	for stride := 1; stride < 30; stride++ {
		for _, length := range []int{0, 1, 9*stride + 3, Width * stride, 2 * Width * stride} {
			x, rows := wholeNumbers(length), wholeRows(stride+11)
			Deal(rows, x, stride)
			padded := append(slices.Clone(x), make([]float32, Width*len(rows))...)
			for i, value := range Flat(rows) {
				if want := padded[i%Width*stride+i/Width]; value != want {
					t.Fatalf("stride %d of %d: value %d is %v, want %v", stride, length, i, value, want)
				}
			}
			got := make([]float32, min(length, Width*stride))
			if Collect(got, rows[:stride]); !slices.Equal(got, x[:len(got)]) {
				t.Fatalf("stride %d: got %v, want %v", stride, got, x)
			}
		}
	}
}

func TestLanesEqualTheirTwins(t *testing.T) {
	same := func(name string, got, want []float32) {
		t.Helper()
		if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-3+1e-5*math.Abs(float64(b)) }) {
			t.Fatalf("%s: got %v, want %v", name, got, want)
		}
	}
	for count := range 40 {
		x, weights := wholeRows(count), [ProductRows][]float32{wholeNumbers(count), wholeNumbers(count), wholeNumbers(count)}
		got, want := wholeRows(ProductRows), wholeRows(ProductRows)
		Weigh((*[ProductRows]Row)(got), x, &weights)
		weighPlain(Flat(want), Flat(x), weights[0], weights[1], weights[2])
		same("Weigh", Flat(got), Flat(want))

		state := HighPass(wholeRows(len(HighPass{})))
		twin := state
		state.Run(x, 0.5, -0.25)
		highPassPlain(Flat(x), Flat(twin[:]), 0.5, -0.25)
		same("HighPass", Flat(state[:]), Flat(twin[:]))

		halved := slices.Clone(x)
		energy := Halve(halved, &got[0])
		halvePlain(Flat(x[:count&^1]), got[0][:], want[0][:])
		same("Halve", append(Flat(halved), energy[:]...), append(Flat(x), want[0][:]...))
	}
}

func TestFromInt32Scales(t *testing.T) {
	x := []int32{0, 1, -1, 1<<23 - 1, -1 << 23, 5, 6, 7, 8, -9, 10}
	got, want := make([]float32, len(x)), make([]float32, len(x))
	FromInt32(got, x, 0.25)
	if fromInt32Plain(want, x, 0.25); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
