package cpu

import (
	"slices"

	"github.com/whisper/whisper/backend"
)

// slots is the state of the sequences. Its block holds the kept scores, as
// [slot][position][kept head][frame].
type slots struct {
	*block
	device *Device
	spec   backend.SlotsSpec
	slots  []slot
	rows   []row
}

// slot is a sequence and what Pick has made of it. The sequence's Tokens grow.
type slot struct {
	backend.Sequence
	logProbs, languages []float32
	candidates          []backend.Candidate
	noSpeech            float32
	done                bool
}

type row struct {
	backend.Row
	retired bool
}

// NewSlots allocates the state of a batch.
func (d *Device) NewSlots(spec backend.SlotsSpec) (backend.Slots, error) {
	b, err := d.memory.allocateSparse(4 * spec.Slots * spec.Positions * spec.KeptHeads * spec.Frames)
	if err != nil {
		return nil, err
	}
	s := &slots{block: b, device: d, spec: spec, slots: make([]slot, spec.Slots), rows: make([]row, spec.Rows)}
	for i := range s.slots {
		s.slots[i] = slot{
			Sequence: backend.Sequence{Tokens: make([]int32, 0, spec.Positions+1)},
			logProbs: make([]float32, spec.Positions+1), languages: make([]float32, spec.Vocabulary.Languages),
			candidates: make([]backend.Candidate, 0, backend.MaxCandidates),
		}
	}
	s.SetRows(nil)
	return s, nil
}

func (s *slots) Set(index int, sequence backend.Sequence) {
	old := &s.slots[index]
	sequence.Tokens = append(old.Tokens[:0], sequence.Tokens...)
	sequence.Origins = append(old.Origins[:0], sequence.Origins...)
	clear(old.logProbs)
	clear(old.languages)
	*old = slot{Sequence: sequence, logProbs: old.logProbs, languages: old.languages, candidates: old.candidates[:0]}
}

func (s *slots) SetRows(rows []backend.Row) {
	for i := range s.rows {
		s.rows[i] = row{retired: true}
		if i < len(rows) {
			s.rows[i] = row{Row: rows[i]}
		}
	}
}

func (s *slots) State(index int) backend.State {
	slot := &s.slots[index]
	return backend.State{
		Tokens: slot.Tokens, LogProbs: slot.logProbs[:len(slot.Tokens)], Done: slot.done,
		NoSpeech: slot.noSpeech, Languages: slot.languages, Candidates: slot.candidates,
	}
}

func (s *slots) Fetch() error { return s.device.Wait() }

func (s *slots) Scores(dst []float32, rows []backend.Row, frames int) {
	for _, row := range rows {
		for kept := range s.spec.KeptHeads {
			dst = dst[copy(dst[:frames], s.keptScores(row, kept)):]
		}
	}
}

func (s *slots) keptScores(row backend.Row, kept int) []float32 {
	return s.floats()[((row.Slot*s.spec.Positions+row.Position)*s.spec.KeptHeads+kept)*s.spec.Frames:][:s.spec.Frames]
}

func (s *slots) allRetired(rows int) bool {
	return !slices.ContainsFunc(s.rows[:rows], func(r row) bool { return !r.retired })
}
