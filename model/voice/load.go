package voice

import (
	"fmt"
	"math"
	"slices"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// loader reads a checkpoint. It keeps its first error, and gives zeros from then on.
type loader struct {
	ops.Device
	tensors model.Tensors
	err     error
}

func (l *loader) fail(name, format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("tensor %s %s", name, fmt.Sprintf(format, args...))
	}
}

// read returns a tensor's values.
func (l *loader) read(name string, shape ...int) []float32 {
	tensor, found := l.tensors[name]
	switch {
	case !found:
		l.fail(name, "is missing")
	case !slices.Equal(tensor.Shape, shape):
		l.fail(name, "has the shape %v, not %v", tensor.Shape, shape)
	case len(tensor.Data) != tensor.Type.Bytes(tensor.Len()):
		l.fail(name, "has %d bytes, which do not fit its shape", len(tensor.Data))
	default:
		values := tensor.Float32s()
		if !slices.ContainsFunc(values, notFinite) {
			return values
		}
		l.fail(name, "is damaged: some values are not finite")
	}
	tensor.Shape = shape
	return make([]float32, tensor.Len())
}

func notFinite(v float32) bool {
	const exponent = 0xff << 23
	return math.Float32bits(v)&exponent == exponent
}

// weights reads a tensor whose first axis is the outputs.
func (l *loader) weights(name string, precision ops.Precision, shape ...int) ops.Weights {
	return ops.Weights{Values: l.read(name+".weight", shape...), Outputs: shape[0], Precision: precision}
}

// biased is weights for a layer with a bias.
func (l *loader) biased(name string, precision ops.Precision, shape ...int) ops.Weights {
	w := l.weights(name, precision, shape...)
	w.Bias = l.read(name+".bias", w.Outputs)
	return w
}

// leaky is a bare leaky ReLU, or with the slope 0 a ReLU.
func leaky(channels int, slope float32) *ops.Activation {
	return &ops.Activation{Gain: slices.Repeat([]float32{1}, channels), Shift: make([]float32, channels), Slope: slope}
}
