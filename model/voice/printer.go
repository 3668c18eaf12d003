package voice

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/model/voice/internal/ops"
)

// PrintSize is the length of a voice print.
const PrintSize = 192

const (
	fbankBands = 80
	// leastFrames leaves two after the stride, which a deviation needs.
	leastFrames = 3
	// Under shortFrames, rounding has too little time to average out, so the head is in f32.
	shortFrames = 60

	headChannels = 32
	// A dense layer squeezes its input to bottleneck channels, and adds growth channels to it.
	bottleneck, growth = 128, 32
	// segmentFrames is how many frames share a mask.
	segmentFrames = 100
	// pooledChannels is how many channels the last block leaves.
	pooledChannels = 512
)

// Printer is CAM++: a head of 2-D convolutions, three dense blocks of time-delay layers with
// context-aware masks, and statistics pooling. Its batch norms are folded into their neighbours.
type Printer struct {
	device      Device
	short, long *ops.Pass
	blocks      [3]denseBlock
	embedding   ops.Layer
}

// head takes in the first time-delay layer too.
type head struct {
	first, last, delay ops.Layer
	residuals          [4]residualBlock
}

// residualBlock has a shortcut if it halves the bands.
type residualBlock struct{ first, second, shortcut ops.Layer }

type denseBlock struct {
	inputs  int
	layers  []denseLayer
	transit ops.Layer
}

type denseLayer struct {
	squeeze, local ops.Layer
	mask           ops.Mask
}

// Print returns the print of a voice, of length 1. bands is at least 3 frames of audio.Fbank.
func (p *Printer) Print(bands []float32) (voice [PrintSize]float32, err error) {
	if len(bands)%fbankBands != 0 || len(bands) < leastFrames*fbankBands {
		panic(fmt.Sprintf("voice: a print of %d values", len(bands)))
	}
	pass := p.long
	if len(bands) < shortFrames*fbankBands {
		pass = p.short
	}
	embeddings, err := p.device.Run(pass, [][]float32{bands})
	if err != nil {
		return voice, err
	}
	return unit([PrintSize]float32(embeddings[0])), nil
}

func (p *Printer) pass(h head) *ops.Pass {
	return &ops.Pass{Bands: fbankBands, Growth: headChannels, Together: 1, Func: func(w ops.Worker, groups []ops.Group) []ops.Tensor {
		return []ops.Tensor{p.embed(w, &h, groups[0])}
	}}
}

func (p *Printer) embed(w ops.Worker, h *head, clips ops.Group) ops.Tensor {
	spare, this, next := buffers()
	planes := h.planes(w, clips)
	x := w.Tensor(this, h.delay.Output(planes.Shape).Line(p.blocks[0].outputs()))
	w.Conv(x.Slice(0, bottleneck), planes, h.delay)
	for b, block := range p.blocks {
		for i, layer := range block.layers {
			channels := block.inputs + i*growth
			squeezed, grown := linear(w, spare, x.Slice(0, channels), layer.squeeze), x.Slice(channels, growth)
			w.Conv(grown, squeezed, layer.local)
			w.Mask(grown, squeezed, layer.mask)
		}
		channels := pooledChannels
		if b+1 < len(p.blocks) {
			channels = p.blocks[b+1].outputs()
		}
		y := w.Tensor(next, x.Line(channels))
		w.Linear(y, x, block.transit)
		x, this, next = y, next, this
	}
	return linear(w, next, w.Statistics(spare, x), p.embedding)
}

func (b *denseBlock) outputs() int { return b.inputs + len(b.layers)*growth }

// planes leaves 10 bands of 32 channels, in the spare buffer.
func (h *head) planes(w ops.Worker, clips ops.Group) ops.Tensor {
	spare, this, next := buffers()
	x := convolve(w, this, w.Centre(spare, next, clips, fbankBands), h.first)
	for _, block := range h.residuals {
		y := convolve(w, spare, x, block.first)
		if block.shortcut != nil {
			x, this, next = convolve(w, next, x, block.shortcut), next, this
		}
		w.Conv(x, y, block.second) // which adds to x
	}
	return convolve(w, spare, x, h.last)
}

func unit(voice [PrintSize]float32) [PrintSize]float32 {
	squares := float64(math.SmallestNonzeroFloat32)
	for _, v := range voice {
		squares += float64(v) * float64(v)
	}
	for i, v := range voice {
		voice[i] = float32(float64(v) / math.Sqrt(squares))
	}
	return voice
}
