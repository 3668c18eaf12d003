package voice

import (
	"fmt"
	"math"
	"sync"

	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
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
	head, shortHead head
	blocks          [3]denseBlock
	embedding       *ops.Linear
	relu            *ops.Activation

	scratch sync.Pool
}

// head takes in the first time-delay layer too.
type head struct {
	first, last, delay *ops.Conv
	residuals          [4]residualBlock
}

// residualBlock has a shortcut if it halves the bands.
type residualBlock struct{ first, second, shortcut *ops.Conv }

type denseBlock struct {
	inputs  int
	layers  []denseLayer
	transit *ops.Linear
}

type denseLayer struct {
	squeeze      *ops.Linear
	local        *ops.Conv
	hidden, mask *ops.Linear
}

type printerScratch struct {
	*ops.Worker
	buffers       [3]ops.Buffer
	context, mask ops.Buffer
	mean          [pooledChannels]float32
}

// Print returns the print of a voice, of length 1. bands is at least 3 frames of audio.Fbank.
func (p *Printer) Print(bands []float32) (voice [PrintSize]float32) {
	if len(bands)%fbankBands != 0 || len(bands) < leastFrames*fbankBands {
		panic(fmt.Sprintf("voice: a print of %d values", len(bands)))
	}
	w := p.scratch.Get().(*printerScratch)
	defer p.scratch.Put(w)

	head := &p.head
	if len(bands) < shortFrames*fbankBands {
		head = &p.shortHead
	}
	planes, this, next := head.planes(w, bands), &w.buffers[1], &w.buffers[2]
	x := this.Tensor(quant.CeilDiv(planes.Frames, 2), 1, p.blocks[0].outputs())
	w.Conv(x.Slice(0, bottleneck), planes, head.delay)
	for b, block := range p.blocks {
		for i, layer := range block.layers {
			channels := block.inputs + i*growth
			p.dense(w, x.Slice(channels, growth), x.Slice(0, channels), layer)
		}
		channels := pooledChannels
		if b+1 < len(p.blocks) {
			channels = p.blocks[b+1].outputs()
		}
		y := next.Tensor(x.Frames, 1, channels)
		w.Linear(y, x, block.transit)
		x, this, next = y, next, this
	}
	w.Activate(x, x, *p.relu)

	statistics := pool(w, x)
	embedding := p.embedding.Output(next, statistics)
	w.Linear(embedding, statistics, p.embedding)
	return unit([PrintSize]float32(embedding.Frame(0)))
}

func (b *denseBlock) outputs() int { return b.inputs + len(b.layers)*growth }

// planes leaves 10 bands of 32 channels, in the first buffer.
func (h *head) planes(w *printerScratch, bands []float32) ops.Tensor {
	this, next, middle := &w.buffers[1], &w.buffers[2], &w.buffers[0]
	convolve := func(buffer *ops.Buffer, x ops.Tensor, conv *ops.Conv) ops.Tensor {
		y := conv.Output(buffer, x)
		w.Conv(y, x, conv)
		return y
	}
	x := convolve(this, centre(w, middle, bands), h.first)
	for _, block := range h.residuals {
		y := convolve(middle, x, block.first)
		if block.shortcut != nil {
			x, this, next = convolve(next, x, block.shortcut), next, this
		}
		w.Conv(x, y, block.second) // which adds to x
	}
	return convolve(middle, x, h.last)
}

// centre takes each band's mean from it.
func centre(w *printerScratch, buffer *ops.Buffer, bands []float32) ops.Tensor {
	x := buffer.Tensor(len(bands)/fbankBands, fbankBands, 1)
	for frame := range x.Frames {
		copy(x.Frame(frame), bands[frame*fbankBands:])
	}
	shift := w.mean[:fbankBands]
	w.Moments(shift, nil, x)
	for band, mean := range shift {
		shift[band] = -mean
	}
	w.Activate(x, x, ops.Activation{Gain: ones, Shift: shift, Slope: 1})
	return x
}

var ones, zeros = leaky(fbankBands, 1).Gain, make([]float32, growth)

// dense masks a local convolution by its context: the mean of all frames, plus that of the segment.
func (p *Printer) dense(w *printerScratch, out, x ops.Tensor, layer denseLayer) {
	h := layer.squeeze.Output(&w.buffers[0], x)
	w.Linear(h, x, layer.squeeze)
	w.Activate(h, h, ops.Activation{Gain: p.relu.Gain[:bottleneck], Shift: p.relu.Shift})
	w.Conv(out, h, layer.local)

	context, whole := w.context.Tensor(quant.CeilDiv(x.Frames, segmentFrames), 1, bottleneck), w.mean[:bottleneck]
	clear(whole)
	for i := range context.Frames {
		part := segment(h, i)
		w.Moments(context.Frame(i), nil, part)
		share := float32(part.Frames) / float32(h.Frames)
		for channel, mean := range context.Frame(i) {
			whole[channel] += mean * share
		}
	}
	w.Activate(context, context, ops.Activation{Gain: p.relu.Gain[:bottleneck], Shift: whole, Slope: 1})
	hidden := layer.hidden.Output(&w.buffers[0], context)
	w.Linear(hidden, context, layer.hidden)
	masks := layer.mask.Output(&w.mask, hidden)
	w.Linear(masks, hidden, layer.mask)
	for i := range masks.Frames {
		mask := masks.Frame(i)[:growth]
		for channel, v := range mask {
			mask[channel] = float32(1 / (1 + math.Exp(float64(-v))))
		}
		w.Activate(segment(out, i), segment(out, i), ops.Activation{Gain: mask, Shift: zeros, Slope: 1})
	}
}

func segment(x ops.Tensor, i int) ops.Tensor {
	return x.Part(i*segmentFrames, min(segmentFrames, x.Frames-i*segmentFrames))
}

// pool returns one frame: each channel's mean, and then each one's standard deviation.
func pool(w *printerScratch, x ops.Tensor) ops.Tensor {
	statistics := w.context.Tensor(1, 1, 2*x.Channels)
	mean, deviation := statistics.Frame(0)[:x.Channels], statistics.Frame(0)[x.Channels:]
	w.Moments(mean, deviation, x)
	for i, variance := range deviation {
		deviation[i] = float32(math.Sqrt(float64(variance) * float64(x.Frames) / float64(x.Frames-1)))
	}
	return statistics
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
