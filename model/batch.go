package model

import (
	"fmt"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model/internal/handles"
)

// Head names one cross-attention head of the decoder, counting from 0.
type Head struct{ Layer, Index int }

// BatchOptions size a Batch.
type BatchOptions struct {
	// Windows is how many encoded windows are held, and Slots how many sequences.
	Windows, Slots int
	// AlignmentHeads are the heads whose scores can be kept. Scores come back
	// ordered by layer, then by index.
	AlignmentHeads []Head
	Vocabulary     backend.Vocabulary
}

// minRows is the least room in a decoder pass, so that a prompt takes few passes.
const minRows = 64

// Batch runs the network on a fixed number of windows and sequences. Its methods
// may return before the device has done the work: Wait reports what went wrong.
// It is used by one goroutine at a time.
type Batch struct {
	*Network
	// Slots holds the sequences: set them before Feed or Step, and read them after Wait.
	Slots backend.Slots

	made           handles.Set
	encoderWindows int
	thins          bool
	rows           int

	mel, conv  backend.Buffer
	audio      buffers
	audioCache backend.Cache

	text    buffers
	logits  backend.Buffer
	layers  []layerState
	pending []backend.Row

	pausing

	// observe, if not nil, is shown each named intermediate result.
	observe func(name string, layer int, result backend.Buffer)
}

// buffers are the activations that a block works in.
type buffers struct{ stream, query, mixed, hidden backend.Buffer }

// layerState is what a Batch holds for one decoder layer.
type layerState struct {
	self, cross backend.Cache
	keep        []int
	firstKept   int
}

// NewBatch allocates a batch. Its error may wrap backend.ErrOutOfMemory.
func (n *Network) NewBatch(options BatchOptions) (*Batch, error) {
	s := n.shape
	b := &Batch{
		Network: n, made: handles.Set{Device: n.device},
		encoderWindows: min(options.Windows, n.device.Info().EncoderWindows),
		thins:          n.device.Info().Thins,
		rows:           max(options.Slots, minRows),
		layers:         make([]layerState, s.DecoderLayers),
	}
	for _, head := range options.AlignmentHeads {
		if head.Layer < 0 || head.Layer >= s.DecoderLayers || head.Index < 0 || head.Index >= s.Heads() {
			return nil, fmt.Errorf("alignment head %d.%d is outside %d layers of %d heads", head.Layer, head.Index, s.DecoderLayers, s.Heads())
		}
		b.layers[head.Layer].keep = append(b.layers[head.Layer].keep, head.Index)
	}
	cache := func(kind backend.CacheKind, entries, time int) backend.Cache {
		return handles.Make(&b.made, n.device.NewCache, backend.CacheSpec{Kind: kind, Entries: entries, Heads: s.Heads(), Time: time})
	}
	buffer := func(role backend.Role, rows, cols int, decoder bool) backend.Buffer {
		return handles.Make(&b.made, n.device.NewBuffer, backend.BufferSpec{Role: role, Rows: rows, Cols: cols, Decoder: decoder})
	}
	blockBuffers := func(rows, hidden int, decoder bool) buffers {
		return buffers{
			stream: buffer(backend.Residual, rows, s.Width, decoder),
			query:  buffer(backend.Activation, rows, s.Width, decoder),
			mixed:  buffer(backend.Activation, rows, s.Width, decoder),
			hidden: buffer(backend.Activation, rows, hidden, decoder),
		}
	}

	audioRows := b.encoderWindows * s.AudioPositions
	b.mel = buffer(backend.Activation, 2*audioRows, s.Bands, false)
	b.conv = buffer(backend.Activation, 2*audioRows, s.Width, false)
	b.audio = blockBuffers(audioRows, s.EncoderHidden, false)
	b.audioCache = cache(backend.EncoderCache, b.encoderWindows, s.AudioPositions)

	b.text = blockBuffers(b.rows, s.DecoderHidden, true)
	b.logits = buffer(backend.Exact, b.rows, s.Vocabulary, true)
	kept := 0
	for i := range b.layers {
		layer := &b.layers[i]
		layer.self = cache(backend.SelfCache, options.Slots, s.TextPositions)
		layer.cross = cache(backend.CrossCache, options.Windows, s.AudioPositions)
		layer.keep = slices.Compact(slices.Sorted(slices.Values(layer.keep)))
		layer.firstKept = kept
		kept += len(layer.keep)
	}
	b.Slots = handles.Make(&b.made, n.device.NewSlots, backend.SlotsSpec{
		Slots: options.Slots, Rows: b.rows, Positions: s.TextPositions, Frames: s.AudioPositions,
		KeptHeads: kept, Vocabulary: options.Vocabulary,
	})
	if err := b.made.Finish(); err != nil {
		return nil, err
	}
	return b, nil
}

// Wait returns when the device has done all that was asked, with its first error.
func (b *Batch) Wait() error { return b.device.Wait() }

// Free gives the batch's memory back to the device.
func (b *Batch) Free() { b.made.Free() }

func (b *Batch) show(name string, layer int, result backend.Buffer) {
	if b.observe != nil {
		b.observe(name, layer, result)
	}
}
