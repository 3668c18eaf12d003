package vector

import (
	"fmt"
	"slices"
	"testing"
)

func TestConvolveEqualsAProductOfGatheredRows(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *Format) {
		f = f.Narrow()
		signal := normal(5, 1024, 1)
		suit(f, signal)
		align := 1
		if f.layout().long() {
			align = f.Multiple()
		}
		for rows := 1; rows <= 2*f.Rows+1; rows++ {
			c := Convolution{
				In: make([]byte, f.RowSize(len(signal))), Length: len(signal), First: 5 * align, InStride: rows % 4 * align, TapStride: 3 * (rows % 5) * align,
				Rows: rows, Columns: NarrowWidth * (1 + rows%2), Taps: 1 + rows%3, Depth: 16 * (1 + rows%4),
				Accumulate: rows&2 > 0, Rectify: rows&4 > 0,
			}
			o := randomOperands(0, c.Columns, c.Taps*c.Depth)
			c.Matrix, c.OutStride = o.encode(f).Matrix, c.Columns+3
			f.EncodeRow(c.In, signal)
			for i := range rows * c.Taps {
				o.x = append(o.x, signal[c.First+i/c.Taps*c.InStride+i%c.Taps*c.TapStride:][:c.Depth]...)
			}
			twin := normal(4, (rows-1)*c.OutStride+c.Columns, 1)
			got, want := guarded(t, twin), slices.Clone(twin)
			for i, v := range o.exact() {
				at := &want[i/c.Columns*c.OutStride+i%c.Columns]
				if put(at, v, c.Accumulate); c.Rectify {
					*at = max(*at, 0)
				}
			}
			c.Out = got
			f.Convolve(&c)
			c.Out = twin
			f.layout().format().Convolve(&c)
			near(t, fmt.Sprint(rows, " rows and their twin"), got, twin, 1e-5)
			near(t, fmt.Sprint(rows, " rows"), got, want, map[int]float32{0: 1e-5, 1: 0.05, 2: 0.06, 4: 0.07, 8: 0.05}[f.Span])
		}
	})
}

func TestLayerKernelsEqualTheirTwins(t *testing.T) {
	eachLevel(t, func(t *testing.T, k *Kernels) {
		const rows = 6
		for _, width := range []int{16, 80, 128} {
			x, gain, shift := normal(1, rows*(width+5), 2), normal(2, width, 1), normal(3, width, 1)
			for _, slope := range []float32{0, 0.01, 1} {
				got, want := guarded(t, x), slices.Clone(x)
				k.Activate(got, width+1, x, width+5, rows, gain, shift, slope)
				plainActivate(want, x, gain, shift, rows, width+1, width+5, slope)
				near(t, "activation", got, want, 1e-6)
			}

			got, want := guarded(t, x[:2*width]), slices.Clone(x[:2*width])
			k.Moments(got, got[width:], shift, x, width+5, rows)
			plainMoments(want, want[width:], shift, x, rows, width+5)
			near(t, "moments", got, want, 1e-5)
			k.Pool(got, x, width)
			plainPool(want, x, width)
			near(t, "pool", got, want, 0)

			for _, deviation := range []float64{0.01, 3, 1e4} {
				gates := normal(4, 4*width, deviation)
				k.Cells(got, got[width:], gates)
				plainCells(want, want[width:], gates)
				near(t, "cells", got, want, 2e-6)
			}
		}
	})
}

func TestConformerKernelsEqualTheirTwins(t *testing.T) {
	eachLevel(t, func(t *testing.T, k *Kernels) {
		for _, rows := range []int{1, 7} {
			const stride, gap = 2*Step + 3, 5*Step + 1
			x, weights := normal(1, (rows-1)*stride+2*gap+FilterSide*Step, 1), normal(2, FilterSize, 1)
			want := normal(3, rows*(Step+1), 1)
			got := guarded(t, want)
			k.Filter(got, Step+1, x, stride, gap, rows, weights)
			plainFilter(want, x, weights, rows, Step+1, stride, gap)
			near(t, "filter", got, want, 2e-6)

			for _, deviation := range []float64{0.01, 3, 1e4} {
				gates := normal(4, len(x), deviation)
				k.Gate(got, Step+1, x, gates, stride, rows)
				plainGate(want, x, gates, rows, Step+1, stride)
				near(t, "gate", got, want, 1e-6)
			}
		}
	})
}

func TestSincEqualsWholeFilters(t *testing.T) {
	eachLevel(t, func(t *testing.T, k *Kernels) {
		const count, half = 4 * SincGroup, 13
		x, filters := normal(1, (2*half-1+2*SincStride)*Strip, 1), normal(2, count*half, 1)
		want := make([]float32, count*Strip)
		for i := range want {
			filter, whole := i/Strip, make([]float32, 2*half-1)
			for tap := range half {
				weight := filters[(filter/SincGroup*half+tap)*SincGroup+filter%SincGroup]
				whole[tap] += weight
				whole[len(whole)-1-tap] += weight * []float32{1, -1}[2*filter/count]
			}
			for output := range PoolSize {
				var sum float32
				for tap, weight := range whole {
					sum += weight * x[(output*SincStride+tap)*Strip+i%Strip]
				}
				want[i] = max(want[i], abs(sum))
			}
		}
		got := guarded(t, make([]float32, len(want)))
		k.Sinc(got, x, filters, half)
		near(t, "sinc", got, want, 1e-5)
	})
}
