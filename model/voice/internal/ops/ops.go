// Package ops is what the speaker networks ask of a device: a few layers.
//
// A network is written for one clip. A device may run a group of clips side by side, and each op
// then acts on all of them alike. A clip's result does not depend on its group.
// Shapes are checked at load, so ops return no errors.
package ops

// Device holds weights, and runs passes. Only Run is safe for concurrent use.
type Device interface {
	NewConv(ConvSpec) Layer
	NewLinear(LinearSpec) Layer
	NewNorm(Activation) Norm
	NewSinc(SincSpec) (Sinc, error)
	// Run returns the frames that a pass makes of each clip, with the zeros that pad their channels.
	Run(pass *Pass, clips [][]float32) ([][]float32, error)
}

// Pass is a network.
type Pass struct {
	// Bands is how many values a clip has in a frame. No tensor has over Growth times the values of its clip.
	Bands, Growth int
	// Together is how many clips one thread takes to advantage.
	Together int
	// Func returns a tensor for each group.
	Func func(w Worker, groups []Group) []Tensor
}

// Group is the clips that run side by side.
type Group [][]float32

// Worker runs ops, one at a time.
type Worker interface {
	// Tensor replaces what a buffer held. The values are unset.
	Tensor(Buffer, Shape) Tensor
	// Centre makes a tensor of one channel from a group, and takes each band's mean from it. It may spoil the spare buffer.
	Centre(out, spare Buffer, group Group, bands int) Tensor
	// Sinc filters a multiple of 16 samples.
	Sinc(out, spare Buffer, group Group, sinc Sinc) Tensor

	// Conv convolves x, which is no view.
	Conv(out, x Tensor, conv Layer)
	// Linear applies a layer to each frame.
	Linear(out, x Tensor, linear Layer)
	// LSTM runs several sequences, whose frames alternate in x and in out.
	LSTM(out, x Tensor, spare Buffer, sequences int, layer *LSTM)
	// InstanceNorm gives each channel the mean 0 and the variance 1, and then applies an activation. out may be x.
	InstanceNorm(out, x Tensor, norm Norm)
	// MaxPool keeps the greatest of each PoolSize frames of x, which is no view.
	MaxPool(out Buffer, x Tensor) Tensor
	// Mask multiplies each segment of out by what a Mask makes of x.
	Mask(out, x Tensor, mask Mask)
	// Statistics returns one frame: each channel's mean, and then each one's standard deviation as a sample's.
	Statistics(out Buffer, x Tensor) Tensor
}

// Output makes the tensor that a layer fills from x.
func Output(w Worker, buffer Buffer, x Tensor, layer Layer) Tensor {
	return w.Tensor(buffer, layer.Output(x.Shape))
}
