package voice

import (
	"fmt"
	"math"
	"slices"

	"github.com/whisper/whisper/model/voice/internal/ops"
)

// A window has WindowFrames frames. Frame i is made from FrameField samples, from i·FrameHop on.
const (
	WindowSamples = 160000
	WindowFrames  = 589
	FrameHop      = 270
	FrameField    = 991
)

const (
	classes = 7
	// batch is how many windows go through the LSTMs together.
	batch = 6

	sincFilters, sincTaps = 80, 251
	// Zeros pad SincNet's features to a multiple of 32.
	features, paddedFeatures = 60, 64
	// sincGrowth covers the filters' results, padded to a multiple of 32.
	sincGrowth = 10
	hidden     = 128
	leak       = 0.01
)

// Segmenter is pyannote's segmentation 3.0: SincNet, four bidirectional LSTMs and three linear layers.
type Segmenter struct {
	device  Device
	pass    *ops.Pass
	sinc    ops.Sinc
	convs   [2]ops.Layer
	norms   [3]ops.Norm
	lstms   [4]ops.LSTM
	linears [3]ops.Layer
}

// Classes returns, for each frame of each window, the probabilities that the speakers are: none, 1, 2, 3,
// 1 and 2, 1 and 3, and 2 and 3. Each window has WindowSamples samples, and its result does not depend on the others.
func (s *Segmenter) Classes(windows [][]float32) (all [][][classes]float32, err error) {
	for _, samples := range windows {
		if len(samples) != WindowSamples {
			panic(fmt.Sprintf("voice: a window of %d samples", len(samples)))
		}
	}
	logits, err := s.device.Run(s.pass, windows)
	for _, window := range logits {
		all = append(all, softmax(window))
	}
	return all, err
}

func (s *Segmenter) logits(w ops.Worker, groups []ops.Group) (logits []ops.Tensor) {
	spare, next, this := buffers()
	n := len(groups)
	x := w.Tensor(this, ops.Shape{Frames: WindowFrames * n, Per: 1}.Line(paddedFeatures))
	for i, windows := range groups {
		s.sincNet(w, x.Every(n, i), windows, spare, next)
	}
	for i := range s.lstms {
		y := w.Tensor(next, x.Line(2*hidden))
		w.LSTM(y, x, spare, n, &s.lstms[i])
		x, this, next = y, next, this
	}
	for _, layer := range s.linears {
		x, this, next = linear(w, next, x, layer), next, this
	}
	for i := range groups {
		logits = append(logits, x.Every(n, i))
	}
	return logits
}

func (s *Segmenter) sincNet(w ops.Worker, out ops.Tensor, windows ops.Group, pooled, convolved ops.Buffer) {
	x := w.Sinc(pooled, convolved, windows, s.sinc)
	for i, conv := range s.convs {
		w.InstanceNorm(x, x, s.norms[i])
		x = w.MaxPool(pooled, convolve(w, convolved, x, conv))
	}
	w.InstanceNorm(out, x, s.norms[2])
}

func softmax(logits []float32) [][classes]float32 {
	frames := make([][classes]float32, WindowFrames)
	for i := range frames {
		x, sum := logits[i*len(logits)/WindowFrames:][:classes], float32(0)
		peak := slices.Max(x)
		for class, v := range x {
			frames[i][class] = float32(math.Exp(float64(v - peak)))
			sum += frames[i][class]
		}
		for class := range x {
			frames[i][class] /= sum
		}
	}
	return frames
}
