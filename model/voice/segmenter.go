package voice

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/whisper/whisper/model"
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

// NewSegmenter takes the initializers of the ONNX file.
func NewSegmenter(tensors model.Tensors, options Options) (*Segmenter, error) {
	l, err := newLoader(tensors, options)
	if err != nil {
		return nil, err
	}
	device := l.Device // the pool must not hold on to the tensors
	s := &Segmenter{scratch: sync.Pool{New: func() any { return &segmenterScratch{Worker: device.NewWorker()} }}}
	s.loadSincNet(l)
	for i, inputs := range []int{features, 2 * hidden, 2 * hidden, 2 * hidden} {
		s.lstms[i] = l.lstm(783+43*i, inputs)
	}
	s.linears = [...]*ops.Linear{
		l.NewLinear(nil, l.matMul(915, "linear.0", ops.Floats, 2*hidden, hidden)),
		l.NewLinear(leaky(hidden, leak), l.matMul(916, "linear.1", ops.Floats, hidden, hidden)),
		l.NewLinear(leaky(hidden, leak), l.matMul(917, "classifier", ops.Floats, hidden, classes)),
	}
	if l.err != nil {
		return nil, fmt.Errorf("the weights are not those of pyannote's segmentation 3.0: %w", l.err)
	}
	return s, nil
}

func (s *Segmenter) loadSincNet(l *loader) {
	const filters, taps = "/sincnet/conv1d.0/Concat_2_output_0", 5
	gain, shift := l.read("sincnet.wav_norm1d.weight", 1), l.read("sincnet.wav_norm1d.bias", 1)
	var err error
	if s.sinc, err = l.NewSinc(gain[0], shift[0], l.read(filters, sincFilters, 1, sincTaps), sincFilters); err != nil {
		l.fail(filters, "does not fit: %v", err)
	}
	for i, channels := range []int{sincFilters, features, features} {
		name, padding := fmt.Sprint("sincnet.norm1d.", i), make([]float32, max(paddedFeatures-channels, 0))
		s.norms[i] = ops.Activation{
			Gain: append(l.read(name+".weight", channels), padding...), Shift: append(l.read(name+".bias", channels), padding...), Slope: leak,
		}
		if i < len(s.convs) {
			s.convs[i] = l.NewConv(ops.ConvSpec{
				Weights: l.biased(fmt.Sprint("sincnet.conv1d.", i+1), ops.Floats, features, channels, taps),
				Bands:   oneBand, Frames: ops.Axis{Taps: taps, Stride: 1}, Dilation: 1,
			})
		}
	}
}

// lstm reads a layer whose three tensors the exporter numbered from first on.
func (l *loader) lstm(first, inputs int) (layer ops.LSTM) {
	const gates = 4 * hidden
	name := func(i int) string { return fmt.Sprint("onnx::LSTM_", first+i) }
	biases, input, recurrent := l.read(name(0), 2, 2*gates), l.read(name(1), 2, gates, inputs), l.read(name(2), 2, gates, hidden)
	for i := range layer {
		bias := biases[2*gates*i:][:gates]
		for gate := range bias {
			bias[gate] += biases[2*gates*i+gates+gate]
		}
		layer[i].Input = l.NewLinear(nil, ops.Weights{Values: input[i*gates*inputs:][:gates*inputs], Bias: bias, Outputs: gates, Precision: ops.Bytes})
		layer[i].Recurrent = l.NewLinear(nil, ops.Weights{Values: recurrent[i*gates*hidden:][:gates*hidden], Outputs: gates, Precision: ops.Bytes})
	}
	return layer
}

// matMul reads a linear layer, whose weights the exporter numbered and transposed.
func (l *loader) matMul(number int, name string, precision ops.Precision, inputs, outputs int) ops.Weights {
	w := ops.Weights{Values: make([]float32, outputs*inputs), Bias: l.read(name+".bias", outputs), Outputs: outputs, Precision: precision}
	for i, v := range l.read(fmt.Sprint("onnx::MatMul_", number), inputs, outputs) {
		w.Values[i%outputs*inputs+i/outputs] = v
	}
	return w
}
