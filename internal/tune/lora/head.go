package lora

import (
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// head turns the decoder's output into losses, and into its gradient. Logits are wide, so it takes a few rows at a time.
type head struct {
	// These have an element for each row: the next token, the factors of two cross-entropies' gradients, and the loss.
	targets, ownFactors, taughtFactors, losses *gpu.Tensor
	logits, ownGradient, taughtGradient        *gpu.Tensor
	// outGradient is that of the decoder's output.
	outGradient *gpu.Tensor
}

func (l *layout) layHead() {
	length, rows := l.shape.TextPositions, min(l.Windows*min(l.shape.TextPositions, 128), 512)
	wide := func(t kernels.Type) *gpu.Tensor { return l.tensor(t, rows, l.tokens.rows) }
	l.head = head{
		l.rows(kernels.Int32, length, 1), l.rows(kernels.F32, length, 1), l.rows(kernels.F32, length, 1), l.rows(kernels.F32, length, 1),
		wide(kernels.F32), wide(kernels.F16), wide(kernels.F16), l.rows(kernels.F32, length, l.shape.Width),
	}
}

// rate finds each row's loss, and if it learns, the gradient of out. taught may be nil.
//
// With p and q as the probabilities of out and of taught, and t as the target, the logits' gradient is
// given*(p - t) + kept*(p - q). That is (given + kept)*(p - t) - kept*(q - t), which two cross-entropies give.
func (p pass) rate(out, taught *gpu.Tensor, learns bool) {
	s, h := p.stream, &p.head
	for first := 0; first < p.rows; first += h.logits.Rows() {
		limit := min(first+h.logits.Rows(), p.rows)
		crossEntropy := func(of, factors, gradient *gpu.Tensor) *gpu.Tensor {
			logits := s.Linear(gpu.Linear{In: of.Slice(first, limit), Weights: p.tokens.weights, Out: h.logits.Slice(0, limit-first), Method: gpu.Tiled})
			op := gpu.CrossEntropy{Logits: logits, Classes: p.shape.Vocabulary, Targets: h.targets.Slice(first, limit), Losses: h.losses.Slice(first, limit)}
			if learns {
				op.Gradient, op.Factor, op.LossScale = gradient.Slice(0, limit-first), factors.Slice(first, limit), p.optimizer.lossScale
			}
			s.CrossEntropy(op)
			return op.Gradient
		}
		var pull *gpu.Tensor
		if taught != nil {
			pull = crossEntropy(taught, h.taughtFactors, h.taughtGradient)
		}
		gradient := crossEntropy(out, h.ownFactors, h.ownGradient)
		if pull != nil {
			s.Elementwise(gpu.Elementwise{In: pull, Scale: -1, Addend: gradient, Out: gradient})
		}
		if learns {
			s.MatMul(gpu.MatMul{Left: gradient, Right: p.tokens.weights, Out: h.outGradient.Slice(first, limit)})
		}
	}
}
