package cpu

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/backend"
)

// Parakeet's queries, keys and positions each have a large part in common.
func TestWhatRowsShareCostsAttentionNoPrecision(t *testing.T) {
	const length = 70
	attend := func(options Options) []float64 {
		d, random := open(t, options), noise(8*length*wideHead)
		take := func(count int) (values []float32) {
			values, random = random[:count], random[count:]
			return values
		}
		rows := func(count, cols int, shared ...float32) backend.Buffer {
			values, common := take(count*cols), take(cols)
			for i := range values {
				values[i] = values[i]/2 + shared[i%cols/wideHead]*common[i%cols]
			}
			b := must(d.NewBuffer(backend.BufferSpec{Rows: count, Cols: cols}))(t)
			d.Upload(b, values)
			return b
		}
		op := backend.RelativeAttention{
			Out: rows(length, wideHead, 0), In: rows(length, 3*wideHead, 4, 30, 0),
			Positions: rows(2*length-1, wideHead, 30), Biases: rows(2, wideHead, 0), Lengths: []int{length},
		}
		d.RelativeAttention(op)
		var mixed []float64
		for row := range length {
			for _, v := range op.Out.(*buffer).row(row) {
				mixed = append(mixed, float64(v))
			}
		}
		return mixed
	}
	want := attend(Options{Precision: F32})
	for _, level := range Levels() {
		if off := floats.Distance(attend(Options{Level: level}), want, 2) / floats.Norm(want, 2); !(off < 0.03) {
			t.Errorf("%s is off by %.3f", level, off)
		}
	}
}
