package ops

// Epsilon is what every norm adds to a variance.
const Epsilon = 1e-5

// SincStride is how many samples apart SincNet's filters are applied.
const SincStride = 10

// PoolSize is how many frames a pool takes.
const PoolSize = 3

// What a device has made of weights.
type (
	// Layer is a convolution or a linear layer. Zeros pad its outputs to a multiple of 32.
	Layer interface{ Output(input Shape) Shape }
	// Norm is the activation that follows an instance norm.
	Norm any
	// Sinc is SincNet's first layer.
	Sinc any
)

// Precision is the least that a product needs.
type Precision int

const (
	// Floats is f16 or better.
	Floats Precision = iota
	// Rectified is 8 bits, for an input that comes from a ReLU or a leaky one.
	Rectified
	// Rotated is 8 bits after a Hadamard transform, for a linear layer whose input has both signs.
	Rotated
)

// Weights are a product's: output o is Bias[o] + Gain[o]·(Values[o] × input). Bias and Gain may be nil.
type Weights struct {
	Values, Gain, Bias []float32
	Outputs            int
	Precision          Precision
	// Means, if not nil, is what each input channel is on average. Rounded weights are biased on
	// such an input, and unlike the input's own rounding, that does not average out over time.
	Means []float32
}

// Inputs returns how many values an output has.
func (w *Weights) Inputs() int { return len(w.Values) / w.Outputs }

// Read puts an output's weight for input i at column[places[i]], with its gain, and returns its bias.
func (w *Weights) Read(column []float32, output int, places []int) (bias float32) {
	gain := float32(1)
	if w.Gain != nil {
		gain = w.Gain[output]
	}
	for i, v := range w.Values[output*len(places):][:len(places)] {
		column[places[i]] = v * gain
	}
	if w.Bias != nil {
		return w.Bias[output]
	}
	return 0
}

// Activation is a leaky ReLU of x·Gain + Shift, by channel. The Slope 1 leaves the ReLU out.
type Activation struct {
	Gain, Shift []float32
	Slope       float32
}

// LinearSpec describes a layer whose weights are [outputs][inputs].
type LinearSpec struct {
	Weights
	// Before, unless it is nil, is applied to the input. Rectify applies a ReLU to the result.
	Before  *Activation
	Rectify bool
}

// Axis is how a convolution moves along bands or frames. It adds Padding zeros at each end.
type Axis struct{ Taps, Stride, Padding int }

// Single is the other axis of a convolution that has one.
var Single = Axis{Taps: 1, Stride: 1}

func (a Axis) outputs(inputs int) int { return (inputs+2*a.Padding-a.Taps)/a.Stride + 1 }

// Reach is where a convolution's taps lie.
type Reach struct {
	Bands, Frames Axis
	// Dilation is how many frames apart the taps are.
	Dilation int
}

// Output returns the shape of a result with those channels.
func (r Reach) Output(input Shape, channels int) Shape {
	frames := r.Frames.outputs(input.Frames - (r.Frames.Taps-1)*(r.Dilation-1))
	return Shape{Frames: frames, Bands: r.Bands.outputs(input.Bands), Channels: channels, Per: input.Per * r.Frames.Stride}
}

// ConvSpec describes a convolution, whose weights are [outputs][channels][band taps][frame taps].
type ConvSpec struct {
	Weights
	Reach
	// Accumulate adds the result to the output, and Rectify then applies a ReLU.
	Accumulate, Rectify bool
}

// Channels returns the number of input channels.
func (c *ConvSpec) Channels() int { return c.Inputs() / (c.Bands.Taps * c.Frames.Taps) }

// Places says where each input lies in [frame taps][run], if a run starts with [band taps][channels].
func (c *ConvSpec) Places(channels, run int) []int {
	places, bandTaps, frameTaps := make([]int, c.Inputs()), c.Bands.Taps, c.Frames.Taps
	for i := range places {
		places[i] = i%frameTaps*run + i/frameTaps%bandTaps*channels + i/frameTaps/bandTaps
	}
	return places
}

// SincSpec describes SincNet's first layer: an instance norm of the samples, the filters,
// and the greatest magnitude of each PoolSize outputs.
type SincSpec struct {
	Gain, Shift float32
	// Filters are [Count][taps]. Those of the first half are even, and the others odd.
	Filters []float32
	Count   int
}

// LSTM is a bidirectional layer: forwards, then backwards. The outputs of its products are the
// input, output and forget gates and the candidates, as in ONNX. The cells are a multiple of 64.
type LSTM [2]struct{ Input, Recurrent Layer }

// Mask is CAM++'s context-aware mask. A segment's context is its own mean plus that of all frames,
// and its mask is the sigmoid of two linear layers of that.
type Mask struct {
	Hidden, Gate  Layer
	SegmentFrames int
}
