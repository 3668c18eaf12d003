package vulkan

import (
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/internal/record"
	"github.com/whisper/whisper/backend/vulkan/internal/vk"
	"github.com/whisper/whisper/quant"
)

// retired is the slot of a cursor whose row every op ignores.
const retired = -1

// slots is a backend.Slots. The host has a copy of the records, which goes up before
// the next op and comes back at the next wait.
type slots struct {
	holding
	spec   backend.SlotsSpec
	layout record.Layout
	// scores are f16, as [slot][position][kept head][frame].
	records, cursors, suppressed, scores vk.Span

	host []int32
	// dirty records are newer on the host, and stale ones on the device.
	dirty, stale []bool
	sets         []*backend.TokenSet
	rows         []backend.Row
}

func scoreBytes(spec backend.SlotsSpec) int {
	return quant.RoundUp(quant.F16.Bytes(spec.Slots*spec.Positions*spec.KeptHeads*spec.Frames), 4)
}

// NewSlots allocates the state of the sequences.
func (d *Device) NewSlots(spec backend.SlotsSpec) (_ backend.Slots, err error) {
	s := &slots{
		spec: spec, layout: record.Layout{Positions: spec.Positions, Vocabulary: spec.Vocabulary},
		dirty: make([]bool, spec.Slots), stale: make([]bool, spec.Slots), sets: make([]*backend.TokenSet, spec.Slots),
	}
	s.host = make([]int32, spec.Slots*s.layout.Words())
	s.holding, err = d.allocate(
		request{&s.records, 4 * len(s.host)}, request{&s.cursors, 8 * spec.Rows},
		request{&s.suppressed, 4 * spec.Slots * s.layout.MaskWords()}, request{&s.scores, scoreBytes(spec)},
	)
	if err != nil {
		return nil, err
	}
	for _, span := range []vk.Span{s.records, s.suppressed, s.scores} {
		d.stream.Clear(span)
	}
	s.SetRows(nil)
	d.slots[s] = true
	return s, nil
}

// Free gives the memory back.
func (s *slots) Free() {
	s.holding.Free()
	delete(s.device.slots, s)
}

// record returns a run of records on the host and on the device.
func (s *slots) record(first, limit int) ([]int32, vk.Span) {
	words := s.layout.Words()
	return s.host[first*words : limit*words], s.records.Part(4*first*words, 4*(limit-first)*words)
}

// Set gives a slot a sequence.
func (s *slots) Set(slot int, sequence backend.Sequence) {
	host, _ := s.record(slot, slot+1)
	s.layout.Write(host, slot, sequence)
	s.dirty[slot], s.stale[slot] = true, false
	if sequence.Suppress == s.sets[slot] {
		return
	}
	s.sets[slot] = sequence.Suppress
	words := make([]uint32, s.layout.MaskWords())
	if sequence.Suppress != nil {
		copy(words, sequence.Suppress.Words)
	}
	upload(s.device, s.suppressed.Part(4*slot*len(words), 4*len(words)), words)
}

// SetRows names the rows of the passes that follow.
func (s *slots) SetRows(rows []backend.Row) {
	s.rows = append(s.rows[:0], rows...)
	cursors := slices.Repeat([]int32{retired, 0}, s.spec.Rows)
	for i, row := range rows {
		cursors[2*i], cursors[2*i+1] = int32(row.Slot), int32(row.Position)
	}
	upload(s.device, s.cursors, cursors)
}

// takeRuns clears the marks, and calls move for each run of records that had one.
func (s *slots) takeRuns(marks []bool, move func(host []int32, span vk.Span)) {
	for first := slices.Index(marks, true); first >= 0; first = slices.Index(marks, true) {
		limit := first
		for ; limit < len(marks) && marks[limit]; limit++ {
			marks[limit] = false
		}
		move(s.record(first, limit))
	}
}

func (s *slots) flush() {
	s.takeRuns(s.dirty, func(host []int32, span vk.Span) { upload(s.device, span, host) })
}

func (s *slots) download() {
	s.takeRuns(s.stale, func(host []int32, span vk.Span) {
		s.device.stream.Download(span, func(part []byte, offset int) { copy(bytesOf(host)[offset:], part) })
	})
}

// Fetch waits for all ops, since the encoder and the decoder share one queue.
func (s *slots) Fetch() error { return s.device.Wait() }

// check reports what Pick found wrong in the fetched records.
func (s *slots) check() error {
	for words := range slices.Chunk(s.host, s.layout.Words()) {
		if words[record.Damaged] != 0 {
			return backend.ErrNotFinite
		}
	}
	return nil
}

// State reports on a slot as of the last Fetch.
func (s *slots) State(slot int) backend.State {
	host, _ := s.record(slot, slot+1)
	return s.layout.Read(host)
}

// Scores starts to fill dst with the scores that were kept when those rows were run.
func (s *slots) Scores(dst []float32, rows []backend.Row, frames int) {
	heads := s.spec.KeptHeads
	rowBytes := quant.F16.Bytes(heads * s.spec.Frames)
	for len(rows) > 0 && heads > 0 {
		n := 1 // rows that follow one another, and come in one part
		for n < len(rows) && (n+1)*rowBytes <= vk.StagingBytes && rows[n] == (backend.Row{Slot: rows[0].Slot, Position: rows[0].Position + n}) {
			n++
		}
		into := dst
		s.device.stream.Download(s.scores.Part((rows[0].Slot*s.spec.Positions+rows[0].Position)*rowBytes, n*rowBytes), func(part []byte, _ int) {
			for line := range n * heads {
				quant.Tensor{Type: quant.F16, Data: part}.ReadFloat32(into[line*frames:][:frames], line*s.spec.Frames)
			}
		})
		dst, rows = dst[n*heads*frames:], rows[n:]
	}
}
