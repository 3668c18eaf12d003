package lora

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/quant"
)

// optimizer has all that learns as one vector: each adapted layer's down, and then its up.
type optimizer struct {
	gpu.Adam
	// The encoder's part comes first.
	size, encoderSize int
	// state is all that a step leaves for the next: Weights, Means, Squares, State and lossScale.
	state, lossScale *gpu.Tensor
}

const (
	// firstLossScale keeps small gradients within f16. A step that overflows is skipped, and halves it.
	firstLossScale  = 1 << 16
	lossScaleGrowth = 500
	greatestNorm    = 1
	// decay is strong, since the further an adapter strays, the more words it forgets that the recordings lack.
	decay = 4
	// These are shares of the learning rate. The encoder's lower half would lose other voices,
	// and the decoder would learn the text by heart before the encoder has learned the voice.
	lowerPace, decoderPace = 0.3, 0.5
)

func (l *layout) layOptimizer() {
	o := &l.optimizer
	for _, d := range l.adapted {
		if o.size += l.Rank * (d.rows + d.columns); strings.HasPrefix(d.name, "encoder.") {
			o.encoderSize = o.size
		}
	}
	o.state = l.tensor(kernels.F32, 1, 3*o.size+kernels.StepWords+1)
	o.Adam = gpu.Adam{
		Gradients: l.tensor(kernels.F32, 1, o.size), Rounded: l.tensor(kernels.F16, 1, o.size), Rate: l.tensor(kernels.F32, 1, 1),
		Beta2: 0.98, Decay: decay, Decoupled: true, Clear: true,
	}
}

// begin gives each layer its part of the optimizer's memory. As in PEFT, down is random and up is zero.
func (n *Network) begin() {
	o := &n.optimizer
	o.Weights, o.Means, o.Squares = part(o.state, 0, o.size), part(o.state, o.size, o.size), part(o.state, 2*o.size, o.size)
	o.State, o.lossScale = part(o.state, 3*o.size, kernels.StepWords), part(o.state, 3*o.size+kernels.StepWords, 1)
	state, random, first := make([]float32, n.StateSize()), rand.New(rand.NewPCG(1, 0)), 0
	for _, d := range n.adapted {
		for i := range n.Rank * d.columns {
			state[first+i] = float32((2*random.Float64() - 1) / math.Sqrt(float64(d.columns)))
		}
		d.down, d.downGradient = part(o.Rounded, first, n.Rank, d.columns), part(o.Gradients, first, n.Rank, d.columns)
		first += n.Rank * d.columns
		d.up, d.upGradient = part(o.Rounded, first, d.rows, n.Rank), part(o.Gradients, first, d.rows, n.Rank)
		first += n.Rank * d.rows
	}
	state[len(state)-1] = firstLossScale
	n.SetState(state)
}

func (n *Network) update(rate float64) {
	s, o := n.stream, &n.optimizer
	s.Clip(gpu.Clip{Gradients: []*gpu.Tensor{o.Gradients}, Limit: greatestNorm, State: o.State, LossScale: o.lossScale, Growth: lossScaleGrowth})
	move := func(first, limit int, rate float64) {
		op := o.Adam
		for _, t := range []**gpu.Tensor{&op.Weights, &op.Gradients, &op.Means, &op.Squares, &op.Rounded} {
			*t = part(*t, first, limit-first)
		}
		s.Upload(o.Rate, []float32{float32(rate)})
		s.Adam(op)
	}
	if !n.FrozenEncoder {
		lower := o.encoderSize / 2 // Its blocks are alike.
		move(0, lower, lowerPace*rate)
		move(lower, o.encoderSize, rate)
	}
	move(o.encoderSize, o.size, decoderPace*rate)
}

func part(of *gpu.Tensor, first int, shape ...int) *gpu.Tensor {
	return of.View(of.Type().Bytes(first), of.Type(), shape...)
}

// StateSize returns the length of a State, and AdapterSize that of its first part, which is the adapter.
func (n *Network) StateSize() int { return n.optimizer.state.Columns() }

// AdapterSize returns how many numbers learn.
func (n *Network) AdapterSize() int { return n.optimizer.size }

// State returns all that the steps so far have changed.
func (n *Network) State() ([]float32, error) {
	state := make([]float32, n.StateSize())
	n.stream.Download(state, n.optimizer.state)
	return state, n.stream.Wait()
}

// SetState takes up the State of a network of the same shape, rank and encoder.
func (n *Network) SetState(state []float32) {
	s, o := n.stream, &n.optimizer
	s.Upload(o.state, state)
	s.Elementwise(gpu.Elementwise{In: o.Weights, Out: o.Rounded})
	s.Zero(o.Gradients)
}

// Adapter parts the start of a State into its matrices, by the names of their layers.
func (n *Network) Adapter(state []float32) map[string]models.LowRank {
	take := func(rows, columns int) (matrix quant.Tensor) {
		matrix, state = quant.FromFloat32(state[:rows*columns], rows, columns), state[rows*columns:]
		return matrix
	}
	layers := map[string]models.LowRank{}
	for _, d := range n.adapted {
		layers[d.name] = models.LowRank{Down: take(n.Rank, d.columns), Up: take(d.rows, n.Rank)}
	}
	return layers
}
