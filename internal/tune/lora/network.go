// Package lora is the Whisper network as it is trained on a card: its weights stay
// as they are, and each matrix gains the product of two thin ones, which learn.
//
// Products take f16, and the residual stream, its gradient and what learns are f32. A matrix is
// merged with its product each time it is used, so it is rounded as a loaded adapter's is.
package lora

import (
	"fmt"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// Options say what learns, and in how much memory.
type Options struct {
	// Rank is a multiple of 8.
	Rank int
	// FrozenEncoder leaves the encoder as it is.
	FrozenEncoder bool
	// NF4 keeps the blocks' matrices in 4 bits.
	NF4 bool
	// Windows is how many examples pass through the network at once.
	Windows int
	// Roomy keeps what the backward pass would compute again: the merged matrices, the norms' results and the GELUs'.
	Roomy bool
}

// Network is a model and its adapter on a card. One goroutine uses it at a time.
type Network struct {
	Options
	shape  model.Shape
	stream *gpu.Stream
	graphs map[graphKey]*gpu.Graph

	conv1, conv2     *dense
	audioPositions   *gpu.Tensor
	encoder, decoder tower
	tokens           *dense
	// embeddings and textPositions stay on the host, which looks them up.
	embeddings    quant.Tensor
	textPositions []float32

	// frozen has every layer that is read from the checkpoint, and adapted those that learn.
	frozen, adapted []*dense
	norms           map[string]gpu.Norm
	work            work
	head            head
	optimizer       optimizer
}

// dense is a matrix with its bias. If it learns, it gains up * down.
type dense struct {
	name          string
	rows, columns int
	weights, bias *gpu.Tensor

	down, up, downGradient, upGradient, merged *gpu.Tensor
}

// tower is the encoder's or the decoder's blocks, and the norm after them.
type tower struct {
	layers []sublayer
	norm   gpu.Norm
	// last is the stream before the norm, and out after it. taught is out without the adapter.
	last, out, taught *gpu.Tensor
}

// work is the memory that every layer of both towers uses in turn.
type work struct {
	mel, conv, embedded    *gpu.Tensor
	stream, normed, hidden *gpu.Tensor
	merged, thin           *gpu.Tensor
	// gradient is the stream's, and rounded the same as f16.
	gradient, rounded, normedGradient, hiddenGradient            *gpu.Tensor
	mixedGradient, queriesGradient, keysGradient, valuesGradient *gpu.Tensor
	audioGradient                                                *gpu.Tensor
}

// spare is the memory for kernels, graphs and partial sums.
const spare = 128 << 20

// Needs returns how many bytes of a card's memory a network takes.
func Needs(shape model.Shape, options Options) int64 {
	_, size := lay(shape, options, nil)
	// The stream unfolds the convolutions' inputs and transposes a matrix. It doubles that memory as it grows.
	scratch := 3 * kernels.F16.Bytes(options.Windows*shape.AudioPositions*3*shape.Width+shape.Width*max(shape.EncoderHidden, shape.DecoderHidden))
	if options.Windows > 1 { // With that many rows, a small card transposes the tokens' matrix too.
		scratch += kernels.F16.Bytes(quant.RoundUp(shape.Vocabulary, 64) * shape.Width)
	}
	return int64(size + scratch + spare)
}

// New puts a model on a device, which frees it when it closes. The adapter starts out changing nothing.
// The token embedding among the tensors must stay valid.
func New(device *gpu.Device, tensors model.Tensors, options Options) (*Network, error) {
	shape, err := model.ShapeOf(tensors)
	if err != nil {
		return nil, err
	}
	_, size := lay(shape, options, nil)
	memory, err := device.NewTensor(kernels.Int32, size/4)
	if err != nil {
		return nil, err
	}
	n, _ := lay(shape, options, memory)
	if n.stream, err = device.NewStream(); err != nil {
		return nil, err
	}
	n.load(tensors)
	n.begin()
	return n, n.stream.Wait()
}

// layout gives each tensor of a network its place in one block of memory. Without that, it only counts.
type layout struct {
	*Network
	memory *gpu.Tensor
	size   int
}

func (l *layout) tensor(t kernels.Type, rows, columns int) (tensor *gpu.Tensor) {
	const alignment = 256
	if l.memory != nil {
		tensor = l.memory.View(l.size, t, rows, columns)
	}
	l.size += quant.RoundUp(rows*t.Bytes(columns), alignment)
	return tensor
}

func lay(s model.Shape, options Options, memory *gpu.Tensor) (*Network, int) {
	n := &Network{Options: options, shape: s, graphs: map[graphKey]*gpu.Graph{}, norms: map[string]gpu.Norm{}}
	l := &layout{Network: n, memory: memory}
	l.layWork()
	n.conv1 = l.dense("encoder.conv1", kernels.F16, s.Width, quant.RoundUp(backend.ConvTaps*s.Bands, 64))
	n.conv2 = l.dense("encoder.conv2", kernels.F16, s.Width, backend.ConvTaps*s.Width)
	n.audioPositions = l.tensor(kernels.F32, s.AudioPositions, s.Width)
	n.tokens = l.dense("decoder.token_embedding", kernels.F16, quant.RoundUp(s.Vocabulary, 64), s.Width)
	var kept keptBlock
	for i := range s.EncoderLayers {
		if i == 0 || !n.FrozenEncoder { // Without a backward pass, the blocks share one's memory.
			kept = l.keptBlock(s.AudioPositions, s.EncoderHidden)
		}
		name := fmt.Sprint("encoder.blocks.", i)
		n.encoder.layers = append(n.encoder.layers, l.attention(name+".attn", kept.attention, toAll), l.mlp(name+".mlp", kept.mlp, s.EncoderHidden))
	}
	if n.FrozenEncoder {
		n.adapted = nil
	}
	for i := range s.DecoderLayers {
		name, kept := fmt.Sprint("decoder.blocks.", i), l.keptBlock(s.TextPositions, s.DecoderHidden)
		n.decoder.layers = append(n.decoder.layers, l.attention(name+".attn", kept.attention, toPast),
			l.attention(name+".cross_attn", l.keptAttention(s.TextPositions, s.AudioPositions), toAudio), l.mlp(name+".mlp", kept.mlp, s.DecoderHidden))
	}
	l.finish(&n.encoder, "encoder.ln_post", s.AudioPositions)
	l.finish(&n.decoder, "decoder.ln", s.TextPositions)
	l.layHead()
	l.layOptimizer()
	for _, d := range n.adapted {
		d.merged = l.ownOr(n.work.merged, d.rows, d.columns)
	}
	return n, l.size
}

// rows returns a tensor with that many rows for each window.
func (l *layout) rows(t kernels.Type, rows, columns int) *gpu.Tensor {
	return l.tensor(t, l.Windows*rows, columns)
}

// ownOr returns f16 for what the backward pass computes again in shared memory, unless the network is Roomy.
func (l *layout) ownOr(shared *gpu.Tensor, rows, columns int) *gpu.Tensor {
	if l.Roomy {
		return l.tensor(kernels.F16, rows, columns)
	} else if shared == nil {
		return nil
	}
	return shared.View(0, kernels.F16, rows, columns)
}

func (l *layout) dense(name string, t kernels.Type, rows, columns int) *dense {
	d := &dense{name: name, rows: rows, columns: columns, weights: l.tensor(t, rows, columns), bias: l.tensor(kernels.F32, 1, rows)}
	l.frozen = append(l.frozen, d)
	return d
}

// learning returns a block's matrix.
func (l *layout) learning(name string, rows, columns int) *dense {
	t := kernels.F16
	if l.NF4 {
		t = kernels.NF4
	}
	d := l.dense(name, t, rows, columns)
	l.adapted = append(l.adapted, d)
	return d
}

func (l *layout) norm(name string) gpu.Norm {
	l.norms[name] = gpu.Norm{
		Kind: kernels.LayerNorm, Epsilon: 1e-5, Gain: l.tensor(kernels.F32, 1, l.shape.Width), Shift: l.tensor(kernels.F32, 1, l.shape.Width),
	}
	return l.norms[name]
}

func (l *layout) finish(t *tower, norm string, length int) {
	narrow := func() *gpu.Tensor { return l.rows(kernels.F16, length, l.shape.Width) }
	t.norm, t.last, t.out, t.taught = l.norm(norm), narrow(), narrow(), narrow()
}

func (l *layout) layWork() {
	s := l.shape
	length, hidden := max(s.AudioPositions, s.TextPositions), max(s.EncoderHidden, s.DecoderHidden, s.Width)
	narrow := func() *gpu.Tensor { return l.rows(kernels.F16, length, s.Width) }
	l.work = work{
		mel: l.rows(kernels.F16, 2*s.AudioPositions, s.Bands), conv: l.rows(kernels.F16, 2*s.AudioPositions, s.Width),
		embedded: l.rows(kernels.F32, s.TextPositions, s.Width),
		stream:   l.rows(kernels.F32, length, s.Width), normed: narrow(), hidden: l.rows(kernels.F16, length, hidden),
		merged: l.tensor(kernels.F16, hidden, s.Width), thin: l.rows(kernels.F16, length, l.Rank),
		gradient: l.rows(kernels.F32, length, s.Width), rounded: narrow(), normedGradient: narrow(), hiddenGradient: l.rows(kernels.F16, length, hidden),
		mixedGradient: narrow(), queriesGradient: narrow(), keysGradient: narrow(), valuesGradient: narrow(),
		audioGradient: l.rows(kernels.F32, s.AudioPositions, s.Width),
	}
}
