package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

const (
	durations = 5
	// searchFrames bounds the windows that are searched, since each step takes the reference through all the weights.
	searchFrames = 40
)

// searching is a Searcher that holds the windows, the last in entry 0, with its weights on the host.
type searching struct {
	*fixture
	backend.Searcher
	windows           []matrix
	embedding         matrix
	layers            []backend.Part
	projection, joint backend.Part
	// margin is how far a log-probability may be off.
	margin float64
}

// searching lets adjust change the joint's biases and the frames.
func (f *fixture) searching(adjust func(bias, frames []float32)) *searching {
	width, tokens := f.Conformer.SearchWidth, f.Conformer.Tokens
	s := &searching{
		fixture: f, embedding: f.activations(tokens, width), layers: []backend.Part{f.part(4*width, 2*width), f.part(4*width, 2*width)},
		projection: f.part(width, width), joint: f.part(tokens+durations, width), margin: 4 * f.tolerance(),
	}
	for _, part := range []*backend.Part{&s.layers[0], &s.layers[1], &s.projection, &s.joint} {
		part.Weight = scaled(part.Weight, 2)
	}
	var lengths, entries []int
	for i, length := range f.Conformer.Lengths {
		lengths, entries = append(lengths, min(length, searchFrames)), append(entries, len(f.Conformer.Lengths)-1-i)
	}
	frames, bias := f.activations(total(lengths), width), s.joint.Bias.Float32s()
	bias[tokens-1] += s.blankLag(frames)
	adjust(bias, frames.values)
	s.joint.Bias = quant.FromFloat32(bias, len(bias))

	dense := func(part backend.Part) backend.Dense { return f.dense(backend.ForSearch, nil, part) }
	s.Searcher = create(f, f.transducer().NewSearcher, backend.SearcherSpec{
		Windows: len(lengths), Frames: searchFrames, Width: width, Tokens: tokens, Durations: durations,
		Embedding: dense(backend.Part{Weight: quant.FromFloat32(s.embedding.values, tokens, width)}),
		Layers:    []backend.Dense{dense(s.layers[0]), dense(s.layers[1])}, Projection: dense(s.projection), Joint: dense(s.joint),
	})
	in := f.packedBuffer(backend.Activation, lengths, width)
	for _, run := range [][2]int{{0, 1}, {1, len(lengths)}} {
		f.upload(in, frames.windowsOf(lengths, run[0], run[1]))
		s.Keep(in.Buffer, lengths[run[0]:run[1]], entries[run[0]:run[1]])
	}
	f.poison(in)
	for _, i := range entries {
		s.windows = append(s.windows, frames.windowsOf(lengths, i, i+1))
	}
	return s
}

func (s *searching) blank() int32 { return int32(s.embedding.rows() - 1) }

// blankLag returns how far the blank's logit is below the best token's, at a typical frame.
func (s *searching) blankLag(frames matrix) float32 {
	lags, predicted := make([]float64, 15), s.predict(s.text(1))[1]
	for i := range lags {
		logits := s.logits(frames.row(i), predicted)
		lags[i] = floats.Max(logits[:s.blank()]) - logits[s.blank()]
	}
	slices.Sort(lags)
	return float32(lags[len(lags)/2])
}

// predict returns the projected result of the LSTM after none of the tokens, and after each.
func (s *searching) predict(tokens []int32) [][]float64 {
	width := s.embedding.cols
	var results [][]float64
	for _, token := range slices.Concat([]int32{s.blank()}, tokens) {
		results = append(results, widen(s.embedding.row(int(token))))
	}
	for _, layer := range s.layers {
		hidden, cells := make([]float64, width), make([]float64, width)
		for _, result := range results {
			gates := multiply(layer, [][]float64{slices.Concat(result, hidden)})[0]
			for i := range cells {
				cells[i] = sigmoid(gates[width+i])*cells[i] + sigmoid(gates[i])*math.Tanh(gates[2*width+i])
				hidden[i] = sigmoid(gates[3*width+i]) * math.Tanh(cells[i])
			}
			copy(result, hidden)
		}
	}
	return multiply(s.projection, results)
}

func (s *searching) logits(frame []float32, predicted []float64) []float64 {
	return multiply(s.joint, [][]float64{relu(sum(predicted, frame))})[0]
}

func (s *searching) logProbs(window, frame int, predicted []float64) (tokens, lengths []float64) {
	logits := s.logits(s.windows[window].row(frame), predicted)
	return logSoftmax(logits[:s.blank()+1]), logSoftmax(logits[s.blank()+1:])
}

// place is how far a search has come: its frame, the tokens that it has emitted, and those of this frame.
type place struct{ frame, emitted, stayed int }

// explains reports whether a search could have emitted these tokens, if near ties may fall either way.
func (s *searching) explains(search backend.Search, emitted []backend.Token) bool {
	fed := slices.Clone(search.Given)
	for _, token := range emitted {
		if fed = append(fed, token.ID); token.ID < 0 || token.ID >= s.blank() {
			return false
		}
	}
	predicted := s.predict(fed)[len(search.Given):]
	places := []place{{frame: search.From}}
	for i := 0; i < len(places); i++ {
		at := places[i]
		if at.frame >= search.To && at.emitted == len(emitted) {
			return true
		}
		if at.frame < search.To && !slices.Contains(places[:i], at) {
			places = append(places, s.moves(search, at, predicted[at.emitted], emitted[at.emitted:])...)
		}
	}
	return false
}

// moves returns where a step may lead, if the given tokens are still to come.
func (s *searching) moves(search backend.Search, at place, predicted []float64, coming []backend.Token) (all []place) {
	tokens, lengths := s.logProbs(search.Window, at.frame, predicted)
	for id := range tokens {
		if search.Suppress.Has(id) {
			tokens[id] = math.Inf(-1)
		}
	}
	likely := func(logProbs []float64, i int32) bool { return logProbs[i] >= floats.Max(logProbs)-s.margin }
	for duration := range int32(durations) {
		next := place{at.frame + max(1, int(duration)), at.emitted, 0}
		if !likely(lengths, duration) {
			continue
		}
		if len(coming) == 0 || int(coming[0].Frame) != at.frame {
			if likely(tokens, s.blank()) {
				all = append(all, next)
			}
			continue
		}
		if next.emitted++; duration == 0 && at.stayed+1 < backend.MaxTokensPerFrame {
			next.frame, next.stayed = at.frame, at.stayed+1
		}
		if t := coming[0]; int(t.Duration) == next.frame-at.frame && likely(tokens, t.ID) && math.Abs(float64(t.LogProb)-tokens[t.ID]) <= s.margin {
			all = append(all, next)
		}
	}
	return all
}

// run checks searches together, and then that the last gives the same alone.
func (s *searching) run(searches ...backend.Search) (batch [][]backend.Token) {
	var got [][]backend.Token
	step := func(searches []backend.Search, verify func()) {
		s.step(work{name: fmt.Sprint("searches=", len(searches)), op: func() {
			var err error
			got, err = s.Run(searches)
			s.must(err)
		}}, verify)
	}
	step(searches, func() {
		batch = got
		for i, search := range searches {
			if !s.explains(search, got[i]) {
				s.errorf("search %d cannot give %v", i, got[i])
			}
		}
	})
	step(searches[len(searches)-1:], func() {
		if !slices.Equal(got[0], batch[len(batch)-1]) {
			s.errorf("the last search gives %v in a batch, but %v alone", batch[len(batch)-1], got[0])
		}
	})
	return batch
}

func (s *searching) whole(window int) backend.Search {
	return backend.Search{Window: window, To: s.windows[window].rows()}
}

func (s *searching) text(length int) (tokens []int32) {
	for range length {
		tokens = append(tokens, s.random.Int32N(s.blank()))
	}
	return tokens
}

func (f *fixture) searchPlain() {
	s := f.searching(func(_, _ []float32) {})
	tokens, covered := s.run(s.whole(2), s.whole(0), s.whole(3), s.whole(1))[3], 0
	for _, token := range tokens {
		covered += int(token.Duration)
	}
	if len(tokens) < 3 || covered >= searchFrames {
		f.errorf("%v lacks tokens or blanks, so it shows little", tokens)
	}
}

func (f *fixture) searchGiven() {
	s := f.searching(func(_, _ []float32) {})
	var most []int
	for id := range int(s.blank()) {
		if id%3 > 0 {
			most = append(most, id)
		}
	}
	s.run(
		backend.Search{Window: 0, From: 9, To: 9, Given: s.text(1)},
		backend.Search{Window: 1, From: 20, To: 33, Suppress: backend.NewTokenSet(f.Conformer.Tokens, most...)},
		backend.Search{Window: 1, From: 3, To: 20, Given: s.text(2), Suppress: backend.NewTokenSet(f.Conformer.Tokens, 0)},
		backend.Search{Window: 1, From: 3, To: 20, Given: s.text(5)},
	)
}

// searchStuck has a network that would never move on.
func (f *fixture) searchStuck() {
	blank := f.Conformer.Tokens - 1
	s := f.searching(func(bias, _ []float32) { bias[blank], bias[blank+1] = -30, 30 })
	if got := s.run(backend.Search{Window: 0, From: 1, To: 3})[0]; len(got) != 2*backend.MaxTokensPerFrame {
		f.errorf("two frames give %d tokens", len(got))
	}
	s = f.searching(func(bias, _ []float32) { bias[blank], bias[blank+1] = 30, 30 })
	s.run(s.whole(3))
}

func (f *fixture) searchDamaged() {
	s := f.searching(func(_, frames []float32) { frames[7] = float32(math.NaN()) })
	if _, err := s.Run([]backend.Search{s.whole(len(s.windows) - 1)}); !errors.Is(err, backend.ErrNotFinite) {
		f.errorf("the error is %v", err)
	}
	f.broken = true
}

func (f *fixture) rate() {
	const begin = 2
	s := f.searching(func(_, _ []float32) {})
	search := backend.Search{Window: 1, From: 2, To: 37, Given: s.text(4)}
	var lattice [][]backend.Rating
	f.step(work{name: "cells=105", op: func() {
		var err error
		lattice, err = s.Rate(search, begin)
		f.must(err)
	}}, func() {
		rated, predicted := slices.Concat(search.Given[begin:], []int32{s.blank()}), s.predict(search.Given)[begin:]
		if len(lattice) != len(rated) || slices.ContainsFunc(lattice, func(row []backend.Rating) bool { return len(row) != search.To-search.From }) {
			f.errorf("the lattice is not %d by %d: %v", len(rated), search.To-search.From, lattice)
			return
		}
		for i, row := range lattice {
			for j, rating := range row {
				tokens, lengths := s.logProbs(search.Window, search.From+j, predicted[i])
				got, want := widen(append([]float32{rating.Token, rating.Blank}, rating.Durations...)), append([]float64{tokens[rated[i]], tokens[s.blank()]}, lengths...)
				if !floats.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= s.margin }) {
					f.errorf("rating [%d][%d] is %.4f, not %.4f", i, j, got, want)
					return
				}
			}
		}
	})
}
