package vector

import (
	"math"
	"slices"
	"testing"
)

func eachByteFormat(t *testing.T, test func(t *testing.T, f *Format)) {
	eachFormat(t, func(t *testing.T, f *Format) {
		if f.Span > 0 {
			test(t, f)
		}
	})
}

// decoded returns the values of an encoded row.
func decoded(row []byte, depth int) (values []float32) {
	terms := Floats(row[depth:])
	for _, v := range row[:depth] {
		values = append(values, float32(v)*terms[0]+terms[1])
	}
	return values
}

func (o operands) column(column int) (weights []float32) {
	for k := range o.depth {
		weights = append(weights, o.weights[k*len(o.bias)+column])
	}
	return weights
}

func TestEncodeRectified(t *testing.T) {
	eachByteFormat(t, func(t *testing.T, f *Format) {
		for _, n := range []int{32, 64, 160} {
			depth := (n + Step - 1) &^ (Step - 1)
			input, gain, shift, want := normal(1, n, 1), normal(2, n, 1), normal(3, n, 1), make([]float32, depth)
			plainActivate(want, input, gain, shift, 1, 0, 0, 0)
			row, twin := guarded(t, make([]byte, f.RowSize(depth))), make([]byte, f.RowSize(depth))
			x := guarded(t, normal(4, depth, 9))
			f.EncodeRectified(row, x, input, gain, shift)
			near(t, "values", x, want, 1e-6)
			near(t, "row", decoded(row, depth), want, 0.51*Floats(row[depth:])[0])
			f.layout().format().EncodeRectified(twin, x, input, gain, shift)
			near(t, "twin", decoded(row, depth), decoded(twin, depth), 1e-5)
		}
	})
}

// A sum is greatest when a row has the shape of a column's weights of one sign. Here each row is one column.
func TestMatchingRowsDoNotOverflow(t *testing.T) {
	eachByteFormat(t, func(t *testing.T, f *Format) {
		const size = 64
		places := make([]int, size)
		for k := range places {
			places[k] = k
		}
		for _, sign := range []float32{1, -1} {
			o := operands{weights: normal(1, size*size, 1), bias: make([]float32, size), depth: size}
			for i, v := range o.weights { // from even columns to uneven ones
				o.weights[i] = sign * (1 + abs(v)*float32(i%size)/16)
			}
			for column := range size {
				o.x = append(o.x, o.column(column)...)
			}
			plainAffine(o.x, o.x, sign, 0)
			p := o.encode(f)
			for column := range size {
				f.Balance(p.Matrix[f.MatrixSize(column/f.Width*f.Width, size):], column%f.Width, o.column(column), places, 8)
			}
			f.Multiply(&p)
			near(t, "product", p.Out, o.exact(), 0.01)
		}
	})
}

func TestBalanceAndUnbiasCancelRounding(t *testing.T) {
	eachByteFormat(t, func(t *testing.T, f *Format) {
		const depth, size = 192, 12
		places := make([]int, depth)
		for i := range places {
			places[i] = i%size*(depth/size) + i/size
		}
		o := randomOperands(1, f.Width, depth)
		p, rounded := o.encode(f), make([]float32, depth)
		for lane := range f.Width {
			exact, step := o.column(lane), Floats(p.Matrix[depth*f.Width:])[lane]
			f.Balance(p.Matrix, lane, exact, places, size)
			f.Column(rounded, p.Matrix, lane)
			near(t, "weights", rounded, exact, step)
			for group := range slices.Chunk(places, size) {
				var lost float64
				for _, k := range group {
					lost += float64((exact[k] - rounded[k]) / step)
				}
				if math.Abs(lost) > 0.501 {
					t.Fatalf("a group of column %d is %.2f steps off", lane, lost)
				}
			}
			f.Unbias(p.Matrix, lane, exact, decoded(p.In, depth))
		}
		o.x = decoded(p.In, depth)
		f.Multiply(&p)
		near(t, "the average row's product", p.Out, o.exact(), 2e-5)
	})
}
