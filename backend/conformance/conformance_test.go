package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
)

// faulty is the CPU with a fault planted in what it is asked to do.
type faulty struct {
	backend.Transducer
	search   func(*backend.Search)
	linear   func(*backend.Linear)
	sequence func(*backend.Sequence)
	// joins forgets where the windows end.
	joins bool
}

type faultySlots struct {
	backend.Slots
	sequence func(*backend.Sequence)
}

func (s faultySlots) Set(slot int, sequence backend.Sequence) {
	if s.sequence != nil {
		s.sequence(&sequence)
	}
	s.Slots.Set(slot, sequence)
}

func (d faulty) NewSlots(spec backend.SlotsSpec) (backend.Slots, error) {
	slots, err := d.Transducer.NewSlots(spec)
	return faultySlots{slots, d.sequence}, err
}

func (d faulty) Linear(op backend.Linear) {
	if slots, ok := op.Slots.(faultySlots); ok {
		op.Slots = slots.Slots
	}
	if d.linear != nil {
		d.linear(&op)
	}
	d.Transducer.Linear(op)
}

func (d faulty) CachedAttention(op backend.CachedAttention) {
	op.Slots = op.Slots.(faultySlots).Slots
	d.Transducer.CachedAttention(op)
}

func (d faulty) Pick(logits backend.Buffer, slots backend.Slots, rows int) {
	d.Transducer.Pick(logits, slots.(faultySlots).Slots, rows)
}

func (d faulty) GatedConv(op backend.GatedConv) {
	if d.joins {
		op.Lengths = []int{total(op.Lengths)}
	}
	d.Transducer.GatedConv(op)
}

type faultySearcher struct {
	backend.Searcher
	search func(*backend.Search)
}

func (d faulty) NewSearcher(spec backend.SearcherSpec) (backend.Searcher, error) {
	searcher, err := d.Transducer.NewSearcher(spec)
	return faultySearcher{searcher, d.search}, err
}

func (s faultySearcher) Run(searches []backend.Search) ([][]backend.Token, error) {
	searches = slices.Clone(searches)
	for i := 0; i < len(searches) && s.search != nil; i++ {
		s.search(&searches[i])
	}
	return s.Searcher.Run(searches)
}

// recorder keeps a case's errors from failing the test.
type recorder struct {
	testing.TB
	errors string
}

func (r *recorder) Errorf(format string, arguments ...any) {
	r.errors += fmt.Sprintf(format, arguments...) + "\n"
}

// miscount leaves a window its rows, and has the last alone count for all the padding.
func miscount(op *backend.Linear) { op.Thin = backend.Thinning{Whole: op.Rows - 1, Stride: 1 << 20} }

func TestPlantedFaultsAreFound(t *testing.T) {
	for _, c := range []struct {
		name   string
		device faulty
		want   string
	}{
		{"Linear/encoder-up", faulty{linear: func(op *backend.Linear) { op.Rows-- }}, "in rows 299 to 299; the worst is [299][0] = NaN"},
		{"Linear/decoder-up", faulty{linear: func(op *backend.Linear) { op.GELU = op.Rows > 1 }}, "rows=1: [65][0] is"},
		{"Linear/decoder-out", faulty{linear: func(*backend.Linear) { panic("planted") }}, "panic: planted"},
		{"CachedAttention/cross", faulty{sequence: func(s *backend.Sequence) { s.Window = 1 }}, "elements are wrong"},
		{"CachedAttention/self", faulty{sequence: func(s *backend.Sequence) { s.Origins = make([]int32, len(s.Origins)) }}, "elements are wrong"},
		{"CachedAttention/scores", faulty{sequence: func(s *backend.Sequence) { s.KeepScores = true }}, "elements are wrong"},
		{"Thinned/Attention", faulty{linear: miscount}, "elements are wrong"},
		{"Thinned/CachedAttention", faulty{linear: miscount}, "elements are wrong"},
		{"Pick/rules", faulty{sequence: func(s *backend.Sequence) { s.MaxFirstTime++ }}, "a time at first: the tokens"},
		{"Pick/rules", faulty{sequence: func(s *backend.Sequence) { s.Seed++ }}, "sampled warm: the tokens"},
		{"Pick/prompt", faulty{sequence: func(s *backend.Sequence) { s.Probe++ }}, "the language scores"},
		{"Transducer/GatedConv", faulty{joins: true}, "elements are wrong"},
		{"Transducer/Linear/up", faulty{linear: func(op *backend.Linear) { op.SiLU, op.GELU = false, true }}, "elements are wrong"},
		{"Transducer/Search/plain", faulty{search: func(s *backend.Search) { s.To /= 2 }}, "search 3 cannot give"},
		{"Transducer/Search/given", faulty{search: func(s *backend.Search) { s.Given = s.Given[len(s.Given)/2:] }}, "search 3 cannot give"},
		{"Transducer/Search/given", faulty{search: func(s *backend.Search) { s.Suppress = nil }}, "search 1 cannot give"},
	} {
		all := cases()
		test := all[slices.IndexFunc(all, func(test testCase) bool { return test.name == c.name })]
		for device, want := range map[*faulty]string{{}: "", &c.device: c.want} {
			r := &recorder{TB: t}
			s := &suite{Options: Options{Open: func() (_ backend.Device, err error) {
				device.Transducer, err = cpu.New(cpu.Options{Threads: 1, Precision: cpu.F32})
				return device, err
			}}}
			s.run(r, Small()[0], test)
			s.closeDevice(t)
			if !strings.Contains(r.errors, want) || want == "" && r.errors != "" {
				t.Errorf("%s: got %q, want %q", c.name, r.errors, want)
			}
		}
	}
}
