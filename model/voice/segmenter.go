package voice

import (
	"fmt"
	"math"
	"slices"
	"sync"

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
	hidden                   = 128
	leak                     = 0.01
)

// Segmenter is pyannote's segmentation 3.0: SincNet, four bidirectional LSTMs and three linear layers.
type Segmenter struct {
	sinc    *ops.Sinc
	convs   [2]*ops.Conv
	norms   [3]ops.Activation
	lstms   [4]ops.LSTM
	linears [3]*ops.Linear

	scratch sync.Pool
}

type segmenterScratch struct {
	*ops.Worker
	buffers [3]ops.Buffer
}

// Classes returns, for each frame of each window, the probabilities that the speakers are: none, 1, 2, 3,
// 1 and 2, 1 and 3, and 2 and 3. Each window has WindowSamples samples, and its result does not depend on the others.
func (s *Segmenter) Classes(windows [][]float32) [][][classes]float32 {
	w := s.scratch.Get().(*segmenterScratch)
	defer s.scratch.Put(w)

	all := make([][][classes]float32, 0, len(windows))
	for windows := range slices.Chunk(windows, batch) {
		n, this, next := len(windows), &w.buffers[2], &w.buffers[1]
		x := this.Tensor(WindowFrames*n, 1, paddedFeatures)
		for i, samples := range windows {
			s.sincNet(w, x.Every(n, i), samples)
		}
		for i := range s.lstms {
			y := next.Tensor(x.Frames, 1, 2*hidden)
			w.LSTM(y, x, n, &s.lstms[i])
			x, this, next = y, next, this
		}
		for _, linear := range s.linears {
			y := linear.Output(next, x)
			w.Linear(y, x, linear)
			x, this, next = y, next, this
		}
		for i := range windows {
			all = append(all, softmax(x.Every(n, i)))
		}
	}
	return all
}

func (s *Segmenter) sincNet(w *segmenterScratch, out ops.Tensor, samples []float32) {
	if len(samples) != WindowSamples {
		panic(fmt.Sprintf("voice: a window of %d samples", len(samples)))
	}
	x := w.Sinc(&w.buffers[0], samples, s.sinc)
	for i, conv := range s.convs {
		w.InstanceNorm(x, x, s.norms[i])
		y := conv.Output(&w.buffers[1], x)
		w.Conv(y, x, conv)
		x = w.MaxPool(&w.buffers[0], y)
	}
	w.InstanceNorm(out, x, s.norms[2])
}

func softmax(logits ops.Tensor) [][classes]float32 {
	frames := make([][classes]float32, logits.Frames)
	for i := range frames {
		x, sum := logits.Frame(i)[:classes], float32(0)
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
