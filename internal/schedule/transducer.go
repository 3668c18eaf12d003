package schedule

import (
	"cmp"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/parakeet"
)

// Transducer is what the queue needs of a parakeet.Batch.
type Transducer interface {
	Encode(clips [][]float32, windows []int) error
	Search(searches []backend.Search) ([][]backend.Token, error)
	Rate(search backend.Search, begin int) ([][]backend.Rating, error)
	Wait() error
	Free()
}

// NewTransducer returns Parakeet as a Device, whose only Search is a Transduction. A size of 0 is what suits the device.
func NewTransducer(network *parakeet.Network, size int) Device {
	// A window has a quarter of Whisper's rows, and little to keep. On a CPU, a larger batch only holds text back.
	const shorter, onCPU, onCard = 4, 4, 128
	info, usual := network.Device(), onCPU
	if !pauses(info) {
		info.EncoderWindows, info.SpareWindows, usual = shorter*info.EncoderWindows, shorter*info.SpareWindows, onCard
	}
	return TransducerDevice(info, cmp.Or(size, usual), func(windows int) (Transducer, error) {
		return network.NewBatch(parakeet.BatchOptions{Windows: windows, Samples: cut.WindowSamples})
	})
}

// TransducerDevice is NewTransducer for any maker of batches.
func TransducerDevice(info backend.Info, size int, allocate func(windows int) (Transducer, error)) Device {
	return Device{info, size, func(windows, slots int) (Batch, error) {
		made, err := allocate(windows)
		if err != nil {
			return nil, err
		}
		return &transducerBatch{network: made, searches: make([]*Transduction, slots)}, nil
	}}
}

// Transduction is a transducer's search of a window whose Clip is plain samples. The device runs it to its end in one step.
type Transduction struct {
	// Search.Window is the queue's to set.
	Search backend.Search
	// Rated, if above 0, asks for the Ratings of so many of the last given tokens, and not for Tokens.
	Rated   int
	Tokens  []backend.Token
	Ratings [][]backend.Rating

	slot int
}

// Width is one slot.
func (t *Transduction) Width() int { return 1 }

// Steered is false.
func (t *Transduction) Steered() bool { return false }

// Start takes the slot.
func (t *Transduction) Start(device backend.Slots, entry int, slots []int) []model.Input {
	t.Search.Window, t.slot = entry, slots[0]
	device.(*transducerBatch).searches[t.slot] = t
	return nil
}

// Next asks for the one step.
func (t *Transduction) Next(rows []backend.Row) ([]backend.Row, int) {
	return append(rows, backend.Row{Slot: t.slot}), 1
}

// Advance ends the search.
func (t *Transduction) Advance(backend.Slots) bool { return true }

// transducerBatch is a Transducer as a Batch. It has none of the Slots' state, which a Transduction never asks for.
type transducerBatch struct {
	backend.Slots
	network  Transducer
	searches []*Transduction // by slot
	err      error
}

func (b *transducerBatch) Encode(clips []backend.Clip, windows []int) {
	samples := make([][]float32, len(clips))
	for i, clip := range clips {
		samples[i] = clip.Samples
	}
	b.err = cmp.Or(b.err, b.network.Encode(samples, windows))
}

func (b *transducerBatch) Step(rows []backend.Row, _ int) {
	var searches []backend.Search
	var searching []*Transduction
	for _, row := range rows {
		if t := b.searches[row.Slot]; t.Rated == 0 {
			searches, searching = append(searches, t.Search), append(searching, t)
		} else if b.err == nil {
			t.Ratings, b.err = b.network.Rate(t.Search, len(t.Search.Given)-t.Rated)
		}
	}
	if b.err == nil {
		var found [][]backend.Token
		found, b.err = b.network.Search(searches)
		for i, tokens := range found {
			searching[i].Tokens = tokens
		}
	}
}

func (b *transducerBatch) Feed([]model.Input) {}
func (b *transducerBatch) Fetch() error       { return b.err }
func (b *transducerBatch) Wait() error        { return cmp.Or(b.err, b.network.Wait()) }
func (b *transducerBatch) Free()              { b.network.Free() }
