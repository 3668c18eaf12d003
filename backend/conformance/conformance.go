// Package conformance checks every op of a backend.Device against a float64
// reference, and times it. The same cases run on the CPU, the simulator and a card.
//
// Ops are used as the network uses them. Outputs start as NaN, and so do the rows
// of an input that an op must not read.
package conformance

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/whisper/whisper/backend"
)

// Options say what to check.
type Options struct {
	// Open returns a new device. It is called again after a device has failed.
	Open      func() (backend.Device, error)
	Precision Precision
	Sizes     []Size
}

// Precision is the coarsest format that a device computes in.
type Precision int

// The precisions.
const (
	F32 Precision = iota
	F16
	Int8
	FP8
)

// tolerance is how far an element may be off, as a share of its own size plus that
// of a typical element of its row.
func (p Precision) tolerance() float64 {
	return [...]float64{F32: 2e-5, F16: 3e-3, Int8: 6e-2, FP8: 0.2}[p]
}

// tolerance is that of all ops but the encoder's products, which alone may be as coarse as FP8.
func (f *fixture) tolerance() float64 { return min(f.Precision, Int8).tolerance() }

// Size is the shape of a network and of its batches.
type Size struct {
	Width, Bands int
	// Frames and Positions are the lengths of the cross and self caches.
	Frames, Positions int
	Windows           int
	// Rows are the sizes of the decoder passes to try.
	Rows       []int
	Vocabulary backend.Vocabulary
	// Conformer, if not nil, is for a device that is a backend.Transducer.
	Conformer *Conformer
}

func vocabulary(text, times int) backend.Vocabulary {
	const languages = 100
	end, firstTime := text, text+languages+8
	return backend.Vocabulary{
		Size: firstTime + times, Blank: 220, End: end, FirstLanguage: end + 2, Languages: languages,
		NoSpeech: firstTime - 2, NoTimes: firstTime - 1, FirstTime: firstTime,
	}
}

// Small returns sizes that fill no tile evenly, and are quick on the simulator.
func Small() []Size {
	return []Size{{
		Width: 128, Bands: 80, Frames: 150, Positions: 37, Windows: 2, Rows: []int{1, 3, 17, 66}, Vocabulary: vocabulary(2200, 101),
		Conformer: &Conformer{Width: 256, Channels: 64, Lengths: []int{5, 1, 131, 37}, Features: []int{17, 1, 8, 76}, SearchWidth: 64, Tokens: 131},
	}}
}

// Full returns the sizes of the smallest and the largest Whisper, and of Parakeet.
func Full() []Size {
	tiny := Size{Width: 384, Bands: 80, Frames: 1500, Positions: 448, Windows: 3, Rows: []int{1, 5, 16, 33, 64, 100}, Vocabulary: vocabulary(50257, 1501)}
	large := tiny
	large.Width, large.Bands, large.Windows = 1280, 128, 2
	large.Conformer = &Conformer{
		Width: 1024, Channels: 256, Lengths: []int{201, 1, 64, 375}, Features: []int{301, 1, 42, 3000}, SearchWidth: 640, Tokens: 8193,
	}
	return []Size{tiny, large}
}

func (s Size) heads() int { return s.Width / backend.HeadSize }

// passRows is the most rows of a decoder pass.
func (s Size) passRows() int { return slices.Max(s.Rows) }

// testCase sets up one use of an op, and checks it by way of fixture.step.
type testCase struct {
	name string
	run  func(*fixture)
}

func cases() []testCase {
	return slices.Concat(encoderCases(), linearCases(), attentionCases(), thinningCases(), pickCases(), replayCases(), transducerCases())
}

// Run checks every op, each in a subtest such as "width=384/Linear/decoder-up".
func Run(t *testing.T, options Options) {
	s := &suite{Options: options}
	defer s.closeDevice(t)
	for _, size := range options.Sizes {
		for _, c := range cases() {
			t.Run(fmt.Sprintf("width=%d/%s", size.Width, c.name), func(t *testing.T) { s.run(t, size, c) })
		}
	}
}

// Benchmark makes the checks of Run, and times the ops that pass them.
func Benchmark(b *testing.B, options Options) {
	s := &suite{Options: options}
	defer s.closeDevice(b)
	for _, size := range options.Sizes {
		for _, c := range cases() {
			b.Run(fmt.Sprintf("width=%d/%s", size.Width, c.name), func(b *testing.B) { s.run(b, size, c) })
		}
	}
}

// suite keeps one device from case to case, for as long as it works.
type suite struct {
	Options
	device backend.Device
	// denses counts the weights made so far, which need names of their own.
	denses int
}

func (s *suite) closeDevice(t testing.TB) {
	if s.device == nil {
		return
	}
	if err := s.device.Close(); err != nil && !t.Failed() {
		t.Error(err)
	}
	s.device = nil
}

func (s *suite) run(t testing.TB, size Size, c testCase) {
	if s.device == nil {
		device, err := s.Open()
		if err != nil {
			t.Fatal(err)
		}
		s.device = device
	}
	f := &fixture{suite: s, Size: size, t: t, random: rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(c.name))), 0))}
	defer func() {
		if r := recover(); r != nil {
			s.device = nil
			t.Errorf("panic: %v\n%s", r, debug.Stack())
			return
		}
		if err := s.device.Wait(); err != nil {
			if !f.broken && !t.Failed() {
				t.Error(err)
			}
			_ = s.device.Close() // which may only repeat the error
			s.device = nil
			return
		}
		for _, handle := range f.handles {
			handle.Free()
		}
	}()
	c.run(f)
	if b, ok := t.(*testing.B); ok && !f.timed {
		b.Skip("checked, but not timed")
	}
}

// work is an op to check and time.
type work struct {
	name string
	op   func()
	// flops and bytes are what one run must compute or read, where that sets its pace.
	flops, bytes int
	// slots and rows are set for an op of a decoder pass, which is then timed in a Replay.
	slots backend.Slots
	rows  int
}

// step runs an op and verifies its result. A benchmark then times it.
func (f *fixture) step(w work, verify func()) {
	f.where = w.name
	w.op()
	verify()
	if b, ok := f.t.(*testing.B); ok && !b.Failed() {
		f.timed = true
		b.Run(w.name, func(b *testing.B) { f.time(b, w) })
	}
}

func (f *fixture) time(b *testing.B, w work) {
	const together = 16 // runs between two waits
	repeat := func(backend.Pass) {
		for range together {
			w.op()
		}
	}
	run := func() {
		if w.slots == nil {
			repeat(backend.Pass{})
		} else {
			f.device.Replay(w.slots, backend.Pass{Rows: w.rows}, 1, repeat)
		}
		if err := f.device.Wait(); err != nil {
			b.Fatal(err)
		}
	}
	run()
	for b.Loop() {
		run()
	}
	nanoseconds := float64(b.Elapsed().Nanoseconds()) / float64(b.N*together)
	b.ReportMetric(nanoseconds, "ns/op")
	for unit, amount := range map[string]int{"GFLOP/s": w.flops, "GB/s": w.bytes} {
		if amount > 0 {
			b.ReportMetric(float64(amount)/nanoseconds, unit)
		}
	}
}
