package conformance

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

// fixture is what one case works with.
type fixture struct {
	*suite
	Size
	t       testing.TB
	random  *rand.Rand
	handles []backend.Handle
	// where names the step being checked.
	where string
	timed bool
	// broken says that the case has made the device fail.
	broken bool
}

func (f *fixture) errorf(format string, arguments ...any) {
	f.t.Helper()
	f.t.Errorf("%s: %s", f.where, fmt.Sprintf(format, arguments...))
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%s: %v", f.where, err)
	}
}

// create makes a handle that is freed when the case ends.
func create[Spec any, H backend.Handle](f *fixture, allocate func(Spec) (H, error), spec Spec) H {
	handle, err := allocate(spec)
	f.must(err)
	f.handles = append(f.handles, handle)
	return handle
}

// poolSize is how many random values a large array repeats. It is prime, and more
// than any array has rows, so no two rows are alike.
const poolSize = 65521

// repeat fills a slice with copies of a pattern.
func repeat[T any](pattern []T, length int) []T {
	return slices.Repeat(pattern, quant.CeilDiv(length, len(pattern)))[:length]
}

// values returns random numbers that f16 holds exactly.
func (f *fixture) values(n int, mean, deviation float64) []float32 {
	pool := make([]float32, min(n, poolSize))
	for i := range pool {
		pool[i] = quant.FromHalf(quant.ToHalf(float32(mean + deviation*math.Sqrt(12)*(f.random.Float64()-0.5))))
	}
	return repeat(pool, n)
}

// tensor returns random f16 weights.
func (f *fixture) tensor(mean, deviation float64, shape ...int) quant.Tensor {
	t := quant.Tensor{Type: quant.F16, Shape: shape}
	for _, v := range f.values(min(t.Len(), poolSize), mean, deviation) {
		t.Data = binary.LittleEndian.AppendUint16(t.Data, quant.ToHalf(v))
	}
	t.Data = repeat(t.Data, 2*t.Len())
	return t
}

// matrix is rows of numbers on the host.
type matrix struct {
	values []float32
	cols   int
}

func (m matrix) rows() int { return len(m.values) / m.cols }

func (m matrix) row(i int) []float32 { return m.span(i, 1).values }

func (m matrix) span(first, rows int) matrix {
	return matrix{m.values[first*m.cols:][:rows*m.cols], m.cols}
}

// tiled repeats the matrix's rows until there are that many.
func (m matrix) tiled(rows int) matrix { return matrix{repeat(m.values, rows*m.cols), m.cols} }

func (f *fixture) activations(rows, cols int) matrix { return matrix{f.values(rows*cols, 0, 1), cols} }

// residuals returns rows for a norm. They are off centre, and some are so small
// that the epsilon counts, and some have squares too large for f16, which holds them all exactly.
func (f *fixture) residuals(rows int) matrix {
	m := matrix{f.values(rows*f.Width, 2, 1), f.Width}
	for i := range rows {
		scale, row := [...]float32{1, 0x1p13, -0x1p-8, -32, 0.25}[i%5], m.row(i)
		for j := range row {
			row[j] = quant.FromHalf(quant.ToHalf(row[j] * scale))
		}
	}
	return m
}

// buffer is a Buffer with its shape.
type buffer struct {
	backend.Buffer
	spec backend.BufferSpec
}

// encoderBuffer has room for every window, at that many rows for each frame.
func (f *fixture) encoderBuffer(role backend.Role, perFrame, cols int) buffer {
	return f.buffer(backend.BufferSpec{Role: role, Rows: f.Windows * f.Frames * perFrame, Cols: cols})
}

func (f *fixture) decoderBuffer(role backend.Role, cols int) buffer {
	return f.buffer(backend.BufferSpec{Role: role, Rows: f.passRows(), Cols: cols, Decoder: true})
}

// table returns a buffer of positions.
func (f *fixture) table(m matrix) buffer {
	b := f.buffer(backend.BufferSpec{Role: backend.Exact, Rows: m.rows(), Cols: m.cols})
	f.upload(b, m)
	return b
}

func (f *fixture) buffer(spec backend.BufferSpec) buffer {
	return buffer{create(f, f.device.NewBuffer, spec), spec}
}

// upload sets the leading rows of a buffer, and makes the others NaN.
func (f *fixture) upload(b buffer, m matrix) {
	values := repeat([]float32{float32(math.NaN())}, b.spec.Rows*b.spec.Cols)
	copy(values, m.values)
	f.device.Upload(b.Buffer, values)
}

func (f *fixture) poison(b buffer) { f.upload(b, matrix{}) }

func (f *fixture) download(b buffer, rows int) matrix {
	f.t.Helper()
	m := matrix{make([]float32, rows*b.spec.Cols), b.spec.Cols}
	f.must(f.device.Download(m.values, b.Buffer))
	return m
}

func (f *fixture) cache(kind backend.CacheKind, entries, time int) backend.Cache {
	return create(f, f.device.NewCache, backend.CacheSpec{Kind: kind, Entries: entries, Heads: f.heads(), Time: time})
}

// slotsOf returns new slots that hold the sequences.
func (f *fixture) slotsOf(sequences []backend.Sequence, keptHeads int) backend.Slots {
	slots := create(f, f.device.NewSlots, backend.SlotsSpec{
		Slots: len(sequences), Rows: f.passRows(), Positions: f.Positions, Frames: f.Frames, KeptHeads: keptHeads, Vocabulary: f.Vocabulary,
	})
	for slot, sequence := range sequences {
		slots.Set(slot, sequence)
	}
	return slots
}

// sequence returns a sequence of random text with room to grow.
func (f *fixture) sequence(length int) backend.Sequence {
	s := backend.Sequence{Begin: length, Limit: f.Positions + 1, Probe: -1}
	for range length {
		s.Tokens = append(s.Tokens, f.random.Int32N(int32(f.Vocabulary.End)))
	}
	return s
}

// pass returns new slots whose rows are set: each is the first position of its own slot.
func (f *fixture) pass(rows int) backend.Slots {
	slots, list := f.slotsOf(repeat([]backend.Sequence{f.sequence(1)}, f.passRows()), 0), make([]backend.Row, rows)
	for slot := range list {
		list[slot].Slot = slot
	}
	slots.SetRows(list)
	return slots
}
