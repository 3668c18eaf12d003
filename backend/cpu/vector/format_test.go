package vector

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"testing"
)

func eachFormat(t *testing.T, test func(t *testing.T, f *Format)) {
	eachLevel(t, func(t *testing.T, k *Kernels) {
		for _, f := range slices.Compact([]*Format{k.Floats, k.Bytes, k.CoarseBytes, k.RectifiedBytes}) {
			t.Run(fmt.Sprint("span", f.Span), func(t *testing.T) { test(t, f) })
		}
	})
}

// operands are a product's inputs: x is [rows][depth], and weights [depth][columns].
type operands struct {
	x, weights, bias []float32
	depth            int
}

func randomOperands(rows, columns, depth int) operands {
	return operands{normal(1, rows*depth, 1), normal(2, depth*columns, 1/math.Sqrt(float64(depth))), normal(3, columns, 1), depth}
}

// suit rectifies values for a format that needs it.
func suit(f *Format, x []float32) {
	for i := 0; f.layout().long() && i < len(x); i++ {
		x[i] = max(x[i], x[i]/100)
	}
}

func (o operands) encode(f *Format) Product {
	p := Product{Rows: len(o.x) / o.depth, Columns: len(o.bias), Depth: o.depth, OutStride: len(o.bias)}
	p.In, p.Matrix = make([]byte, p.Rows*f.RowSize(o.depth)), make([]byte, f.MatrixSize(p.Columns, o.depth))
	p.Out = make([]float32, p.Rows*p.Columns)
	for row := range p.Rows {
		f.EncodeRow(p.In[row*f.RowSize(o.depth):], o.x[row*o.depth:][:o.depth])
	}
	for column := 0; column < p.Columns; column += f.Width {
		f.EncodePanel(p.Matrix[f.MatrixSize(column, o.depth):], o.weights[column:], p.Columns, o.depth, o.bias[column:])
	}
	return p
}

func (o operands) exact() (out []float32) {
	for row := range slices.Chunk(o.x, o.depth) {
		for column, bias := range o.bias {
			sum := float64(bias)
			for k, v := range row {
				sum += float64(v) * float64(o.weights[k*len(o.bias)+column])
			}
			out = append(out, float32(sum))
		}
	}
	return out
}

func TestMultiplyEqualsItsTwin(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *Format) {
		for rows := 1; rows <= 2*f.Rows+1; rows++ {
			p := randomOperands(rows, f.Width*(1+rows%2), 64*(1+rows%3)).encode(f)
			p.OutStride += 3
			for _, p.Accumulate = range []bool{false, true} {
				want := normal(4, (rows-1)*p.OutStride+p.Columns, 1)
				got := guarded(t, want)
				p.Out = got
				f.Multiply(&p)
				p.Out = want
				f.layout().format().Multiply(&p)
				near(t, fmt.Sprint(rows, " rows"), got, want, 1e-5)
			}
		}
	})
}

func TestMultiplyIsAccurate(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *Format) {
		o := randomOperands(7, 64, 256)
		suit(f, o.x)
		p := o.encode(f)
		f.Multiply(&p)
		near(t, "product", p.Out, o.exact(), map[int]float32{0: 1e-5, 1: 0.04, 2: 0.05, 4: 0.06, 8: 0.04}[f.Span])

		column := make([]float32, o.depth)
		f.Column(column, p.Matrix, 37)
		for k, v := range column {
			near(t, "column", []float32{v}, o.weights[k*64+37:][:1], 2e-3)
		}
	})
}

func TestRowsAreIndependent(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *Format) {
		all := randomOperands(11, 64, 128).encode(f)
		f.Multiply(&all)
		for row := range all.Rows {
			one := all
			one.Rows, one.In, one.Out = 1, all.In[row*f.RowSize(all.Depth):], make([]float32, all.Columns)
			f.Multiply(&one)
			if !slices.Equal(one.Out, all.Out[row*all.Columns:][:all.Columns]) {
				t.Fatalf("row %d differs when it is alone", row)
			}
		}
	})
}

// VPMADDUBSW saturates silently. Here every byte but one is 255, and the columns
// hold every pattern of greatest weights, of either sign, that eight places can have.
func TestExtremesDoNotSaturate(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *Format) {
		const columns, depth = 1024, 64
		o := operands{slices.Repeat([]float32{1}, depth), make([]float32, depth*columns), make([]float32, columns), depth}
		o.x[depth-1] = 0
		for i := range o.weights {
			k, column := i/columns, i%columns
			o.weights[i] = [][2]float32{{0, 1}, {0, -1}, {1, -1}, {0.496, 0.504}}[column>>8][column>>(k%8)&1]
		}
		p := o.encode(f)
		f.Multiply(&p)
		near(t, "product", p.Out, o.exact(), 0.02)
	})
}

func TestEncodingEqualsItsTwin(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *Format) {
		for _, depth := range []int{64, 320} {
			o := randomOperands(3, 128, depth)
			clear(o.x[:depth])
			for k := range depth {
				o.x[depth+k], o.weights[k*128+5] = 7, 0
			}
			got, want := o.encode(f), o.encode(f.layout().format())
			if f.layout().long() { // the squares are added in another order
				for at := 0; at < len(got.In); at += f.RowSize(depth) {
					near(t, "row", decoded(got.In[at:], depth), decoded(want.In[at:], depth), 1e-5)
				}
				got.In = want.In
			}
			if !bytes.Equal(got.In, want.In) || !bytes.Equal(got.Matrix, want.Matrix) {
				t.Errorf("depth %d: rows equal: %v, matrix equal: %v", depth, bytes.Equal(got.In, want.In), bytes.Equal(got.Matrix, want.Matrix))
			}
			f.EncodeRow(guarded(t, make([]byte, f.RowSize(depth))), o.x[:depth])
			f.EncodePanel(guarded(t, make([]byte, f.MatrixSize(f.Width, depth))), o.weights, 128, depth, o.bias)
		}
	})
}

func TestSoftmax(t *testing.T) {
	eachLevel(t, func(t *testing.T, k *Kernels) {
		scores := normal(1, 3*SoftmaxBlock, 1)
		scores[300], scores[700] = 6, -1e30
		want := make([]float32, len(scores))
		plainAffine(want, want, 1/plainExp(want, scores, 6), 0)
		for _, f := range []*Format{k.Floats, k.Bytes} {
			stride := 2 * f.RowSize(SoftmaxBlock)
			rows := guarded(t, bytes.Repeat([]byte{0xff}, 5*stride/2))
			twins := slices.Clone(rows)
			total, twinTotal := k.Softmax(f, rows, stride, scores), plainKernels().Softmax(f, twins, stride, scores)
			near(t, "total", []float32{total}, []float32{twinTotal}, 1e-3)
			var sum float32
			for i, exact := range want {
				row, at := rows[i/SoftmaxBlock*stride:], i%SoftmaxBlock
				var got, slack float32
				if terms := Floats(row[SoftmaxBlock:]); f.Span == 0 {
					got, slack = Floats(row)[at]/total, 1e-5*exact+1e-20
				} else {
					got, slack = (float32(row[at])*terms[0]+terms[1])/total, 0.06*exact+0.6*terms[0]/total
				}
				if sum += got; !(abs(got-exact) <= slack) {
					t.Fatalf("span %d: weight %d is %v, want %v", f.Span, i, got, exact)
				}
			}
			near(t, "sum", []float32{sum}, []float32{1}, 1e-5)
		}
	})
}

// A kernel may keep state in its thread, as AMX does. Here goroutines with products of
// different shapes trade threads and grow their stacks, while signals rain on them.
func TestMultiplySurvivesTheScheduler(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	if err := pprof.StartCPUProfile(io.Discard); err == nil { // or else one is running
		defer pprof.StopCPUProfile()
	}
	f := Available()[0].Bytes
	var all sync.WaitGroup
	for i := range 24 {
		p := randomOperands(3*i+1, 64, 256).encode(f)
		f.Multiply(&p)
		want := slices.Clone(p.Out)
		all.Go(func() {
			for round := range 100 {
				clear(p.Out)
				if f.Multiply(&p); !slices.Equal(p.Out, want) {
					t.Errorf("%d rows differ in round %d", p.Rows, round)
					return
				}
				if runtime.Gosched(); round == 4*i {
					runtime.GC()
				}
			}
		})
	}
	all.Wait()
}
