package scripted

import (
	"cmp"
	"slices"
	"sync"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model"
)

// Pick is a token that the model gives. It looks at Step, or everywhere if that is -1.
type Pick struct {
	Token   int32
	Step    int
	LogProb float32
}

// Model is a model's behaviour, and a record of how it was used.
type Model struct {
	// Write turns what a window holds into its text. The default writes it all.
	Write func(held []Pick, sequence backend.Sequence) []Pick
	// Thinned, if not nil, turns what a window holds into what is left of that once it is thinned.
	Thinned func(held []Pick) []Pick
	// NoSpeech is that probability for every window. Turbo's is 0.
	NoSpeech float32
	// Size is the batch's, 4 by default. Fits, if not nil, says whether there is memory for a batch.
	Size int
	Fits func(windows, slots int) bool
	// OnWait, if not nil, is called for each Wait.
	OnWait func() error
	Info   backend.Info

	mutex sync.Mutex
	// Encoded has the first token of each window that was encoded, or 0.
	Encoded []int32
	// Batches has the windows and the slots of each batch that was made. Held counts those not yet freed.
	Batches                            [][2]int
	Held, MostRows, Steps, LargestPass int
}

// Spec describes the model to package request.
func Spec() request.Model {
	shape := model.Shape{Bands: 80, Width: 64, Vocabulary: 51865, EncoderLayers: 1, DecoderLayers: 1, AudioPositions: 1500, TextPositions: 448}
	return request.Model{Name: "script", Shape: shape, Tokenizer: Tokenizer(), AlignmentHeads: 1, Padding: model.Padding{Margin: 50, Stride: 16, NearlyFull: true}}
}

// Device returns the model as a device.
func (s *Model) Device() schedule.Device {
	info := cmp.Or(s.Info, backend.Info{Name: "the script", EncoderWindows: 2, StepsPerWait: 5})
	return schedule.Device{Info: info, Size: cmp.Or(s.Size, 4), Allocate: s.allocate}
}

// WithTimes is a Write that, where time tokens are asked for, makes the first ten words a closed
// segment and leaves any others unfinished.
func WithTimes(held []Pick, sequence backend.Sequence) []Pick {
	if !sequence.Times || len(held) == 0 {
		return held
	}
	at := func(step int) []Pick {
		return []Pick{{Tokenizer().Special().FirstTime + int32(step), step, -0.1}}
	}
	n := min(len(held), 10)
	end := at(held[n-1].Step + WordSteps)
	if n == len(held) {
		return slices.Concat(at(held[0].Step), held, end)
	}
	return slices.Concat(at(held[0].Step), held[:n], end, end, held[n:n+1])
}

func (s *Model) record(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
}

func (s *Model) allocate(windows, slots int) (schedule.Batch, error) {
	if s.Fits != nil && !s.Fits(windows, slots) {
		return nil, backend.ErrOutOfMemory
	}
	s.record(func() { s.Batches, s.Held = append(s.Batches, [2]int{windows, slots}), s.Held+1 })
	return &scriptedBatch{Model: s, windows: make([][]Pick, windows), slots: make([]scriptedSlot, slots)}, nil
}

type scriptedBatch struct {
	*Model
	windows [][]Pick
	slots   []scriptedSlot
}

type scriptedSlot struct {
	sequence backend.Sequence
	state    backend.State
	text     []Pick
	// looks is where the row at each position looked when it was last run.
	looks [448]int
}

func (b *scriptedBatch) Free()                 { b.record(func() { b.Held-- }) }
func (b *scriptedBatch) SetRows([]backend.Row) {}

func (b *scriptedBatch) State(slot int) backend.State { return b.slots[slot].state }

func (b *scriptedBatch) Fetch() error { return b.Wait() }

func (b *scriptedBatch) Wait() error {
	if b.OnWait != nil {
		return b.OnWait()
	}
	return nil
}

func (b *scriptedBatch) Set(slot int, sequence backend.Sequence) {
	s := &b.slots[slot]
	s.sequence, s.text = sequence, nil
	s.state = backend.State{Tokens: slices.Clone(sequence.Tokens), LogProbs: make([]float32, len(sequence.Tokens))}
}

func (b *scriptedBatch) Encode(clips []backend.Clip, windows []int) {
	for i, clip := range clips {
		var held []Pick
		samples := clip.Samples[backend.FrameSize/2:]
		for at := 0; at+1 < min(len(samples), clip.Frames*backend.FrameHop); at += backend.FrameHop {
			if samples[at] == wordMarker {
				held = append(held, Pick{int32(samples[at+1] * (1 << 16)), at / speech.Step, -0.1})
			}
		}
		if b.Thinned != nil && clip.Thin != (backend.Thinning{}) {
			held = b.Thinned(held)
		}
		b.windows[windows[i]] = held
		b.record(func() {
			b.Encoded, b.LargestPass = append(b.Encoded, append(held, Pick{})[0].Token), max(b.LargestPass, len(clips))
		})
	}
}

func (b *scriptedBatch) Feed(inputs []model.Input) {
	for _, input := range inputs {
		b.run(input.Row)
	}
}

func (b *scriptedBatch) Step(rows []backend.Row, steps int) {
	b.record(func() { b.MostRows, b.Steps = max(b.MostRows, len(rows)), b.Steps+steps })
	for _, row := range rows {
		for end := row.Position + steps; row.Position < end && b.run(row); {
			row.Position++
		}
	}
}

// run treats a row as backend.Sequence describes, and reports whether it goes on.
func (b *scriptedBatch) run(row backend.Row) bool {
	s, special := &b.slots[row.Slot], Tokenizer().Special()
	held := b.windows[s.sequence.Window]
	if row.Position == s.sequence.Probe {
		s.state.Languages, s.state.NoSpeech = languageLogits(held), b.NoSpeech
	}
	if s.text == nil {
		s.text = slices.Clone(held)
		if b.Write != nil {
			s.text = b.Write(s.text, s.sequence)
		}
		s.text = append(s.text, Pick{special.End, -1, -0.1})
	}
	next := s.text[min(max(row.Position+1-s.sequence.Begin, 0), len(s.text)-1)]
	s.looks[row.Position] = next.Step
	switch {
	case row.Position < len(s.state.Tokens)-1:
		return true
	case s.sequence.Candidates > 0:
		s.state.Candidates = []backend.Candidate{{Token: next.Token, LogProb: next.LogProb}}
		for i := 1; i < s.sequence.Candidates; i++ {
			s.state.Candidates = append(s.state.Candidates, backend.Candidate{Token: int32(500 + i), LogProb: float32(-9 * i)})
		}
		return false
	case len(s.state.Tokens) < s.sequence.Limit:
		s.state.Tokens, s.state.LogProbs = append(s.state.Tokens, next.Token), append(s.state.LogProbs, next.LogProb)
	}
	s.state.Done = next.Token == special.End || len(s.state.Tokens) == s.sequence.Limit
	return !s.state.Done
}

// languageLogits are sure of the language that most words are in, and of none without words.
func languageLogits(held []Pick) []float32 {
	const english, german = 0, 2
	logits := make([]float32, Tokenizer().Special().Languages)
	for _, p := range held {
		language := english
		if p.Token >= FirstGerman {
			language = german
		}
		logits[language] += 12 / float32(len(held))
	}
	return logits
}

func (b *scriptedBatch) Scores(dst []float32, rows []backend.Row, frames int) {
	clear(dst)
	for i, row := range rows {
		if step := b.slots[row.Slot].looks[row.Position]; step >= 0 {
			for k := step; k < min(step+WordSteps*2/3, frames); k++ {
				dst[i*frames+k] = 9
			}
		}
	}
}
