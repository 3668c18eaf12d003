package celt

import (
	"math"

	"github.com/whisper/whisper/audio/internal/vector"
)

// radix is the odd factor of every transform's length.
const radix = 15

// transform is the inverse MDCT of a frame's blocks, without its window. For each block, that is a
// complex Fourier transform of half its size, which is laid out in radix rows and done first along
// them and then across. The blocks lie side by side in the rows.
type transform struct {
	blocks, columns int
	// places says where in the rows each heard line goes. The rest are 0, which saves two thirds of the first step.
	places []uint16
	// along has the weights of the rows' values in the real and in the imaginary results.
	along [2][]vector.Row
	// Between the steps, each value is turned by an angle.
	cos, sin, minusSin []vector.Row
	// across has the weights of the real and then the imaginary rows in the samples at even places, and then at odd ones.
	across []vector.Row
}

// workspace holds no pointers, so that the heap aligns its rows.
type workspace struct {
	lines                  [radix]vector.Row
	first, turned, samples [2 * radix]vector.Row
}

func newTransform(size, blocks int) *transform {
	rows := func(count int) []vector.Row { return make([]vector.Row, count) }
	columns := size / blocks / 2 / radix
	used := (columns + decimation - 1) / decimation
	t := &transform{
		blocks: blocks, columns: columns, places: make([]uint16, size/decimation),
		along: [2][]vector.Row{rows(2 * used * blocks), rows(2 * used * blocks)},
		cos:   rows(radix), sin: rows(radix), minusSin: rows(radix), across: rows(2 * radix),
	}
	// The even lines are the real parts from the start on, and the odd ones the imaginary parts from the end back.
	for i := range t.places {
		block, line := i%blocks, i/blocks
		row, column := line/2%radix, 2*used*block+line/2/radix
		if line%2 == 1 {
			row, column = radix-1-row, used+column
		}
		t.places[i] = uint16(row*len(vector.Row{}) + column)
	}
	for k := range blocks * columns {
		first, frequency := 2*used*(k/columns), float64(k%columns)+0.25
		for n := range used {
			t.along[0][first+n][k], t.along[1][first+n][k] = turn(float64(n) * frequency / float64(columns))
			cos, sin := turn(float64(columns-1-n) * frequency / float64(columns))
			t.along[0][first+used+n][k], t.along[1][first+used+n][k] = -sin, cos
		}
		for n := range radix {
			t.cos[n][k], t.sin[n][k] = turn((float64(n) + 0.25) * frequency / float64(radix*columns))
			t.minusSin[n][k] = -t.sin[n][k]
		}
	}
	for i := range radix * radix {
		k, n := i/radix, i%radix
		cos, sin := turn((float64(n) + 0.25) * float64(k) / radix)
		even, odd := &t.across[k], &t.across[2*radix-1-k]
		even[n], even[radix+n], odd[n], odd[radix+n] = sin, cos, -cos, sin
	}
	return t
}

func turn(turns float64) (cos, sin float32) {
	s, c := math.Sincos(-2 * math.Pi * turns)
	return float32(c), float32(s)
}

// apply sets dst to the middle half of each block's transform. The blocks' lines are interleaved.
func (t *transform) apply(dst, lines []float32, w *workspace) {
	*w = workspace{}
	values := vector.Flat(w.lines[:])
	for i, place := range t.places[:len(lines)] {
		values[place] = lines[i]
	}
	vector.AddProduct(w.first[:radix], w.lines[:], t.along[0])
	vector.AddProduct(w.first[radix:], w.lines[:], t.along[1])
	re, im := vector.Flat(w.first[:radix]), vector.Flat(w.first[radix:])
	vector.MultiplyAdd(vector.Flat(w.turned[:radix]), re, vector.Flat(t.cos))
	vector.MultiplyAdd(vector.Flat(w.turned[:radix]), im, vector.Flat(t.minusSin))
	vector.MultiplyAdd(vector.Flat(w.turned[radix:]), re, vector.Flat(t.sin))
	vector.MultiplyAdd(vector.Flat(w.turned[radix:]), im, vector.Flat(t.cos))
	vector.AddProduct(w.samples[:], t.across, w.turned[:])
	for first := 0; first < t.blocks*t.columns; first += t.columns {
		for row := range radix {
			even, odd := &w.samples[row], &w.samples[radix+row]
			for k := 0; k < t.columns; k, dst = k+4, dst[8:] {
				to, e, o := (*[8]float32)(dst), (*[4]float32)(even[(first+k)&28:]), (*[4]float32)(odd[(first+t.columns-4-k)&28:])
				to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = e[0], o[3], e[1], o[2], e[2], o[1], e[3], o[0]
			}
		}
	}
}
