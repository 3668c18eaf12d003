package cuda

import (
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/internal/record"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// retired is the entry of a cursor whose row every op ignores.
const retired = -1

// slots is a backend.Slots. The host has a copy of the records, which goes up before
// the next op and comes back at the next Fetch.
type slots struct {
	holding
	spec   backend.SlotsSpec
	layout record.Layout

	records, cursors, suppressed, scores *gpu.Tensor
	graphs                               map[int]*gpu.Graph

	host []int32
	// dirty records are newer on the host, and stale ones on the card.
	dirty, stale []bool
	sets         []*backend.TokenSet
	rows         []backend.Row
}

// NewSlots allocates the state of the sequences.
func (d *Device) NewSlots(spec backend.SlotsSpec) (backend.Slots, error) {
	s := &slots{
		holding: holding{device: d}, spec: spec, layout: record.Layout{Positions: spec.Positions, Vocabulary: spec.Vocabulary}, graphs: map[int]*gpu.Graph{},
		dirty: make([]bool, spec.Slots), stale: make([]bool, spec.Slots), sets: make([]*backend.TokenSet, spec.Slots),
	}
	s.host = make([]int32, spec.Slots*s.layout.Words())
	s.records = s.zeros(kernels.Int32, spec.Slots, s.layout.Words())
	s.suppressed = s.zeros(kernels.Int32, spec.Slots, s.layout.MaskWords())
	s.cursors = s.tensor(kernels.Int32, spec.Rows, kernels.CursorWords)
	if spec.KeptHeads > 0 {
		s.scores = s.tensor(kernels.F32, spec.Slots, spec.Positions, spec.KeptHeads, spec.Frames)
	}
	s.leaveRoom() // Slots are the last part of a batch.
	if err := s.finish(); err != nil {
		return nil, err
	}
	s.SetRows(nil)
	d.slots[s] = true
	return s, nil
}

// Free gives the memory back, and that of the graphs.
func (s *slots) Free() {
	s.holding.Free()
	s.device.freeGraphs(s.graphs)
	delete(s.device.slots, s)
}

func (s *slots) record(first, limit int) []int32 {
	return s.host[first*s.layout.Words() : limit*s.layout.Words()]
}

// Set gives a slot a sequence.
func (s *slots) Set(slot int, sequence backend.Sequence) {
	s.layout.Write(s.record(slot, slot+1), slot, sequence)
	s.dirty[slot], s.stale[slot] = true, false
	if sequence.Suppress == s.sets[slot] {
		return
	}
	s.sets[slot] = sequence.Suppress
	words := make([]int32, s.layout.MaskWords())
	for i := 0; sequence.Suppress != nil && i < len(words); i++ {
		words[i] = int32(sequence.Suppress.Words[i])
	}
	s.device.stream.UploadInts(s.suppressed.Slice(slot, slot+1), words)
}

// SetRows names the rows of the passes that follow.
func (s *slots) SetRows(rows []backend.Row) {
	s.rows = append(s.rows[:0], rows...)
	cursors := slices.Repeat([]int32{retired, 0}, s.spec.Rows)
	for i, row := range rows {
		copy(cursors[i*kernels.CursorWords:], []int32{int32(row.Slot), int32(row.Position)})
	}
	s.device.stream.UploadInts(s.cursors, cursors)
}

// prepare readies the card for a pass of the rows.
func (s *slots) prepare() {
	s.flush()
	for _, row := range s.rows {
		s.device.willRead(int(s.record(row.Slot, row.Slot+1)[record.Window]))
	}
}

// flush uploads the dirty records, neighbours together.
func (s *slots) flush() {
	for first := slices.Index(s.dirty, true); first >= 0; first = slices.Index(s.dirty, true) {
		limit := first
		for ; limit < len(s.dirty) && s.dirty[limit]; limit++ {
			s.dirty[limit] = false
		}
		s.device.stream.UploadInts(s.records.Slice(first, limit), s.record(first, limit))
	}
}

func (s *slots) markStale() {
	for _, row := range s.rows {
		s.stale[row.Slot] = true
	}
}

// Fetch waits for the passes so far.
func (s *slots) Fetch() error { return s.device.fetch() }

// download starts one download of all the stale records.
func (s *slots) download() {
	first := slices.Index(s.stale, true)
	if first < 0 {
		return
	}
	s.flush()
	limit := len(s.stale)
	for !s.stale[limit-1] {
		limit--
	}
	s.device.stream.DownloadInts(s.record(first, limit), s.records.Slice(first, limit))
	clear(s.stale)
}

// check reports what Pick found wrong in the fetched records.
func (s *slots) check() error {
	for slot := range s.spec.Slots {
		if s.record(slot, slot+1)[record.Damaged] != 0 {
			return backend.ErrNotFinite
		}
	}
	return nil
}

// State reports on a slot as of the last Fetch.
func (s *slots) State(slot int) backend.State { return s.layout.Read(s.record(slot, slot+1)) }

// Scores starts to fill dst with the scores that were kept when those rows were run.
func (s *slots) Scores(dst []float32, rows []backend.Row, frames int) {
	heads := s.spec.KeptHeads
	for len(rows) > 0 && heads > 0 {
		n := 1
		for n < len(rows) && rows[n] == (backend.Row{Slot: rows[0].Slot, Position: rows[0].Position + n}) {
			n++
		}
		first := (rows[0].Slot*s.spec.Positions + rows[0].Position) * heads
		s.device.stream.DownloadColumns(dst[:n*heads*frames], s.scores.Slice(first, first+n*heads), frames)
		dst, rows = dst[n*heads*frames:], rows[n:]
	}
}
