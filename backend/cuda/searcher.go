package cuda

import (
	"math"
	"math/bits"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

const (
	// searchSteps is how many steps a graph has.
	searchSteps = 16
	// leastSearchRows is how many frames Rate takes at a time, at least.
	leastSearchRows = 32
)

// searcher is a backend.Searcher. Searches take their steps together, as the rows of its tensors. One that
// has ended, or has just picked the blank, goes through the LSTM's products to no effect.
type searcher struct {
	holding
	spec    backend.SearcherSpec
	shape   searchShape
	entries list

	frames, records, prompts, suppressed, tokens, ratings *gpu.Tensor
	// inputs has each LSTM layer's, and then the projection's. cells has each layer's.
	inputs, cells                      []*gpu.Tensor
	gates, projected, combined, logits *gpu.Tensor
	// graphs has one for each of a few numbers of rows.
	graphs map[int]*gpu.Graph
}

// NewSearcher allocates the encoded windows and the state of their searches.
func (d *Device) NewSearcher(spec backend.SearcherSpec) (backend.Searcher, error) {
	s := &searcher{holding: holding{device: d}, spec: spec, shape: shapeOf(spec), graphs: map[int]*gpu.Graph{}}
	rows := func(t kernels.Type, columns int) *gpu.Tensor { return s.zeros(t, s.shape.rows, columns) }
	s.frames = s.zeros(kernels.F16, spec.Windows*spec.Frames, spec.Width)
	s.records, s.prompts, s.suppressed = rows(kernels.Int32, searchWords), rows(kernels.Int32, promptWords), rows(kernels.Int32, s.shape.maskWords())
	s.tokens = s.zeros(kernels.Int32, spec.Frames*backend.MaxTokensPerFrame, s.shape.rows*tokenWords)
	s.ratings = s.zeros(kernels.F32, promptWords, s.shape.rows*s.shape.ratingWords())
	for range spec.Layers {
		s.inputs, s.cells = append(s.inputs, rows(kernels.F16, 2*spec.Width)), append(s.cells, rows(kernels.F32, spec.Width))
	}
	s.inputs = append(s.inputs, rows(kernels.F16, spec.Width))
	s.gates, s.projected = rows(kernels.F32, 4*spec.Width), rows(kernels.F32, spec.Width)
	s.combined, s.logits = rows(kernels.F16, spec.Width), rows(kernels.F32, s.shape.logitColumns())
	s.leaveRoom() // A searcher is the last part of a batch.
	return s, s.finish()
}

func shapeOf(spec backend.SearcherSpec) searchShape {
	return searchShape{rows: max(spec.Windows, leastSearchRows), frames: spec.Frames, width: spec.Width, tokens: spec.Tokens, durations: spec.Durations}
}

// Free gives the memory back, and that of the graphs.
func (s *searcher) Free() {
	s.holding.Free()
	s.device.freeGraphs(s.graphs)
	s.device.fail(s.entries.memory.Free())
}

// Keep copies windows to their entries.
func (s *searcher) Keep(frames backend.Buffer, lengths, entries []int) {
	d := s.device
	spans, places := d.list(&d.conformer.frames, packed(lengths)), d.list(&s.entries, entries)
	if stream := d.begin(false, nil); stream != nil {
		d.willFill(entries)
		grid := kernels.Grid{quant.CeilDiv(slices.Max(lengths)*s.spec.Width/8, searchThreads), len(lengths), 1}
		stream.Launch(keepKernel{s.shape}, grid, s.frames, frames.(*buffer).Tensor, spans, places)
	}
}

// Run takes searches to their ends.
func (s *searcher) Run(searches []backend.Search) ([][]backend.Token, error) {
	records := s.run(searches)
	var found [][]backend.Token
	longest := 1
	for record := range slices.Chunk(records, searchWords) {
		found, longest = append(found, make([]backend.Token, record[searchTokens])), max(longest, int(record[searchTokens]))
	}
	words := make([]int32, longest*s.tokens.Columns())
	s.device.stream.DownloadInts(words, s.tokens.Slice(0, longest))
	if err := s.device.fetch(); err != nil {
		return nil, err
	}
	for row, tokens := range found {
		for i := range tokens {
			token := words[(i*s.shape.rows+row)*tokenWords:]
			tokens[i] = backend.Token{ID: token[0], Frame: token[1], Duration: token[2], LogProb: math.Float32frombits(uint32(token[3]))}
		}
	}
	return found, nil
}

// Rate primes a search of each frame alone, and reads what that leaves of the tokens from begin on.
func (s *searcher) Rate(search backend.Search, begin int) ([][]backend.Rating, error) {
	given, size := append(slices.Clone(search.Given), int32(s.spec.Tokens-1)), s.shape.ratingWords()
	lattice := make([][]backend.Rating, len(given)-begin)
	for first := search.From; first < search.To; first += s.shape.rows {
		var searches []backend.Search
		for frame := first; frame < min(first+s.shape.rows, search.To); frame++ {
			searches = append(searches, backend.Search{Window: search.Window, From: frame, To: frame + 1, Given: given})
		}
		s.run(searches)
		values := make([]float32, len(lattice)*s.ratings.Columns())
		s.device.stream.Download(values, s.ratings.Slice(1+begin, 1+len(given)))
		if err := s.device.fetch(); err != nil {
			return nil, err
		}
		for i := range lattice {
			for rating := range slices.Chunk(values[i*s.ratings.Columns():][:len(searches)*size], size) {
				lattice[i] = append(lattice[i], backend.Rating{Token: rating[0], Blank: rating[1], Durations: rating[2:]})
			}
		}
	}
	return lattice, s.device.fetch()
}

// run takes searches to their ends, unless the device fails, and returns their records.
func (s *searcher) run(searches []backend.Search) []int32 {
	d := s.device
	if len(searches) == 0 || d.failed() {
		return nil
	}
	rows := min(max(1<<bits.Len(uint(len(searches)-1)), fewRows), s.shape.rows)
	records := s.start(searches, rows)
	if d.stream.SetOverlap(true); s.graphs[rows] == nil {
		s.graphs[rows] = d.stream.Capture(func() {
			for range searchSteps {
				s.step(rows)
			}
		})
	}
	for steps := s.stepsLeft(records); steps > 0; steps = s.stepsLeft(records) {
		for range quant.CeilDiv(steps, searchSteps) {
			d.stream.Replay(s.graphs[rows])
		}
		if d.stream.DownloadInts(records, s.records.Slice(0, rows)); d.fetch() != nil {
			return nil
		}
	}
	for record := range slices.Chunk(records, searchWords) {
		if record[searchDamaged] != 0 {
			d.fail(backend.ErrNotFinite)
		}
	}
	return records[:len(searches)*searchWords]
}

// start sets searches up on the card, as the first of so many rows, and returns those rows' records.
func (s *searcher) start(searches []backend.Search, rows int) []int32 {
	d := s.device
	records, prompts, masks := make([]int32, rows*searchWords), make([]int32, rows*promptWords), make([]int32, rows*s.shape.maskWords())
	for i, search := range searches {
		copy(records[i*searchWords:], []int32{
			searchWindow: int32(search.Window), searchFrame: int32(search.From), searchEnd: int32(search.To), searchPrompt: int32(1 + len(search.Given)),
		})
		prompts[i*promptWords] = int32(s.spec.Tokens - 1)
		copy(prompts[i*promptWords+1:], search.Given)
		for j := 0; search.Suppress != nil && j < s.shape.maskWords(); j++ {
			masks[i*s.shape.maskWords()+j] = int32(search.Suppress.Words[j])
		}
		d.willRead(search.Window)
	}
	for _, state := range slices.Concat(s.inputs, s.cells) {
		d.stream.Zero(state.Slice(0, rows))
	}
	d.stream.UploadInts(s.records.Slice(0, rows), records)
	d.stream.UploadInts(s.prompts.Slice(0, rows), prompts)
	d.stream.UploadInts(s.suppressed.Slice(0, rows), masks)
	return records
}

// stepsLeft returns how many more steps the searches take at least.
func (s *searcher) stepsLeft(records []int32) (steps int) {
	for record := range slices.Chunk(records, searchWords) {
		if frames := int(record[searchEnd] - record[searchFrame]); frames > 0 {
			steps = max(steps, int(record[searchPrompt]-record[searchPrompted])+quant.CeilDiv(frames, max(s.spec.Durations-1, 1)))
		}
	}
	return steps
}

// step has each search pick a token and a duration.
func (s *searcher) step(rows int) {
	stream := s.device.stream
	multiply := func(out, in *gpu.Tensor, handle backend.Dense) {
		w := handle.(*dense)
		stream.Linear(gpu.Linear{Out: out.Slice(0, rows), In: in.Slice(0, rows), Weights: w.weights, Bias: w.bias, Method: w.method})
	}
	pairs := kernels.Grid{quant.CeilDiv(s.spec.Width/2, searchThreads), rows, 1}
	for i, layer := range s.spec.Layers {
		multiply(s.gates, s.inputs[i], layer)
		stream.Launch(cellKernel{s.spec.Width}, pairs, s.gates, s.cells[i], s.inputs[i], s.inputs[i+1], s.inputs[i+1].Columns(), s.records)
	}
	multiply(s.projected, s.inputs[len(s.spec.Layers)], s.spec.Projection)
	stream.Launch(combineKernel{s.shape}, pairs, s.combined, s.projected, s.frames, s.records)
	multiply(s.logits, s.combined, s.spec.Joint)
	stream.Launch(advanceKernel{s.shape}, kernels.Grid{1, rows, 1},
		s.logits, s.suppressed, s.prompts, s.spec.Embedding.(*dense).weights, s.inputs[0], s.tokens, s.ratings, s.records)
}
