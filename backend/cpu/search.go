package cpu

import (
	"math"
	"math/bits"
	"slices"

	"github.com/whisper/whisper/backend"
)

// ratedRows is how many frames Rate takes through the joint network at a time, at least.
const ratedRows = 32

// searcher is a backend.Searcher.
type searcher struct {
	backend.SearcherSpec
	device *Device
	// frames has Frames rows for each entry. The others have a row for each search of a step.
	frames, inputs, gates, joined, logits *buffer
	powers                                []float32
	made                                  []*buffer
}

// NewSearcher allocates a searcher.
func (d *Device) NewSearcher(spec backend.SearcherSpec) (backend.Searcher, error) {
	s := &searcher{SearcherSpec: spec, device: d, powers: make([]float32, spec.Tokens+spec.Durations)}
	rows := max(spec.Windows, ratedRows)
	for _, shape := range [][2]int{
		{spec.Windows * spec.Frames, spec.Width}, {rows, 2 * spec.Width}, {rows, 4 * spec.Width}, {rows, spec.Width}, {rows, len(s.powers)},
	} {
		made, err := d.NewBuffer(backend.BufferSpec{Rows: shape[0], Cols: shape[1], Decoder: true})
		if err != nil {
			s.Free()
			return nil, err
		}
		s.made = append(s.made, made.(*buffer))
	}
	s.frames, s.inputs, s.gates, s.joined, s.logits = s.made[0], s.made[1], s.made[2], s.made[3], s.made[4]
	return s, nil
}

// Free gives the memory back.
func (s *searcher) Free() {
	for _, b := range s.made {
		b.Free()
	}
}

// Keep copies windows to their entries.
func (s *searcher) Keep(frames backend.Buffer, lengths, entries []int) {
	row := 0
	for i, length := range lengths {
		for frame := 0; frame < length && s.device.err == nil; frame++ {
			copy(s.frames.row(entries[i]*s.Frames+frame), frames.(*buffer).row(row+frame))
		}
		row += length
	}
}

// walk is a search under way. From is the frame that it has reached.
type walk struct {
	backend.Search
	*prediction
	tokens *[]backend.Token
	// stayed counts the tokens of that frame.
	stayed int
}

// Run takes the searches to their ends, a step of each at a time.
func (s *searcher) Run(searches []backend.Search) ([][]backend.Token, error) {
	tokens := make([][]backend.Token, len(searches))
	var walks []*walk
	for i, search := range searches {
		walks = append(walks, &walk{Search: search, prediction: s.newPrediction(search.Given), tokens: &tokens[i]})
	}
	predictions := make([]*prediction, len(walks))
	for s.device.err == nil {
		if walks = slices.DeleteFunc(walks, func(w *walk) bool { return w.From >= w.To }); len(walks) == 0 {
			break
		}
		for i, w := range walks {
			predictions[i] = w.prediction
		}
		s.feed(predictions[:len(walks)])
		for i, w := range walks {
			s.join(i, w.Window, w.From, w.prediction)
		}
		if s.rate(len(walks)) {
			for i, w := range walks {
				s.advance(w, s.logits.row(i))
			}
		}
	}
	if err := s.device.Wait(); err != nil {
		return nil, err
	}
	return tokens, nil
}

// advance takes the likeliest token and duration.
func (s *searcher) advance(w *walk, logProbs []float32) {
	likeliest := func(values []float32) int { return slices.Index(values, s.device.kernels.Max(values)) }
	if w.Suppress != nil {
		for i, word := range w.Suppress.Words {
			for ; word != 0; word &= word - 1 {
				logProbs[32*i+bits.TrailingZeros32(word)] = float32(math.Inf(-1))
			}
		}
	}
	id, duration := int32(likeliest(logProbs[:s.Tokens])), likeliest(logProbs[s.Tokens:])
	if w.stayed++; id == s.blank() || w.stayed == backend.MaxTokensPerFrame {
		duration = max(1, duration)
	}
	if id != s.blank() {
		*w.tokens = append(*w.tokens, backend.Token{ID: id, Frame: int32(w.From), Duration: int32(duration), LogProb: logProbs[id]})
		w.unfed = []int32{id}
	}
	if duration > 0 {
		w.From, w.stayed = w.From+duration, 0
	}
}

// Rate returns the lattice of the given tokens from begin on.
func (s *searcher) Rate(search backend.Search, begin int) ([][]backend.Rating, error) {
	var lattice [][]backend.Rating
	p := s.newPrediction(search.Given[:begin])
	for _, id := range slices.Concat(search.Given[begin:], []int32{s.blank()}) {
		var ratings []backend.Rating
		for first := search.From; first < search.To && s.device.err == nil; first += s.joined.rows {
			s.feed([]*prediction{p})
			rows := min(s.joined.rows, search.To-first)
			for row := range rows {
				s.join(row, search.Window, first+row, p)
			}
			s.rate(rows)
			for row := range rows {
				logProbs := s.logits.row(row)
				ratings = append(ratings, backend.Rating{Token: logProbs[id], Blank: logProbs[s.blank()], Durations: slices.Clone(logProbs[s.Tokens:])})
			}
		}
		lattice, p.unfed = append(lattice, ratings), []int32{id}
	}
	if err := s.device.Wait(); err != nil {
		return nil, err
	}
	return lattice, nil
}
