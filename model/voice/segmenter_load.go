package voice

import (
	"fmt"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// NewSegmenter takes the initializers of the ONNX file.
func NewSegmenter(device Device, tensors model.Tensors) (*Segmenter, error) {
	l, s := &loader{Device: device, tensors: tensors}, &Segmenter{device: device}
	s.pass = &ops.Pass{Bands: 1, Growth: sincGrowth, Together: batch, Func: s.logits}
	s.loadSincNet(l)
	for i, inputs := range []int{features, 2 * hidden, 2 * hidden, 2 * hidden} {
		s.lstms[i] = l.lstm(783+43*i, inputs)
	}
	s.linears = [...]ops.Layer{
		l.NewLinear(ops.LinearSpec{Weights: l.matMul(915, "linear.0", 2*hidden, hidden)}),
		l.NewLinear(ops.LinearSpec{Before: leaky(hidden, leak), Weights: l.matMul(916, "linear.1", hidden, hidden)}),
		l.NewLinear(ops.LinearSpec{Before: leaky(hidden, leak), Weights: l.matMul(917, "classifier", hidden, classes)}),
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
	if s.sinc, err = l.NewSinc(ops.SincSpec{Gain: gain[0], Shift: shift[0], Filters: l.read(filters, sincFilters, 1, sincTaps), Count: sincFilters}); err != nil {
		l.fail(filters, "does not fit: %v", err)
	}
	for i, channels := range []int{sincFilters, features, features} {
		name, padding := fmt.Sprint("sincnet.norm1d.", i), make([]float32, max(paddedFeatures-channels, 0))
		s.norms[i] = l.NewNorm(ops.Activation{
			Gain: append(l.read(name+".weight", channels), padding...), Shift: append(l.read(name+".bias", channels), padding...), Slope: leak,
		})
		if i < len(s.convs) {
			s.convs[i] = l.NewConv(ops.ConvSpec{
				Weights: l.biased(fmt.Sprint("sincnet.conv1d.", i+1), ops.Rectified, features, channels, taps),
				Reach:   ops.Reach{Bands: ops.Single, Frames: ops.Axis{Taps: taps, Stride: 1}, Dilation: 1},
			})
		}
	}
}

// lstm reads a layer whose three tensors the exporter numbered from first on.
func (l *loader) lstm(first, inputs int) (layer ops.LSTM) {
	const gates = 4 * hidden
	name := func(i int) string { return fmt.Sprint("onnx::LSTM_", first+i) }
	biases, input, recurrent := l.read(name(0), 2, 2*gates), l.read(name(1), 2, gates, inputs), l.read(name(2), 2, gates, hidden)
	rotated := func(values, bias []float32) ops.Layer {
		return l.NewLinear(ops.LinearSpec{Weights: ops.Weights{Values: values, Bias: bias, Outputs: gates, Precision: ops.Rotated}})
	}
	for i := range layer {
		bias := biases[2*gates*i:][:gates]
		for gate := range bias {
			bias[gate] += biases[2*gates*i+gates+gate]
		}
		layer[i].Input = rotated(input[i*gates*inputs:][:gates*inputs], bias)
		layer[i].Recurrent = rotated(recurrent[i*gates*hidden:][:gates*hidden], nil)
	}
	return layer
}

// matMul reads a linear layer, whose weights the exporter numbered and transposed. In 8 bits it would save little, and lose much.
func (l *loader) matMul(number int, name string, inputs, outputs int) ops.Weights {
	w := ops.Weights{Values: make([]float32, outputs*inputs), Bias: l.read(name+".bias", outputs), Outputs: outputs}
	for i, v := range l.read(fmt.Sprint("onnx::MatMul_", number), inputs, outputs) {
		w.Values[i%outputs*inputs+i/outputs] = v
	}
	return w
}
