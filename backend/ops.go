package backend

import "math"

// Ops are the network's operations. Rows of several windows lie one window
// after another; rows of a decoder pass are those last given to Slots.SetRows.
type Ops interface {
	// LogMel writes each clip's spectrogram to out, a row for each frame and a
	// column for each band. It has read the samples by the time it returns.
	LogMel(out Buffer, frames int, clips []Clip)
	Conv(Conv)
	// Norm writes the layer norm of the leading rows of a Residual buffer.
	Norm(out, in Buffer, norm Norm, rows int)
	Linear(Linear)
	// Attention lets every row of each window attend to all of that window.
	// Window i has entry i of the cache. Scores are scaled by HeadSize^-0.5.
	Attention(out, query Buffer, cache Cache, windows int)
	CachedAttention(CachedAttention)
	// Embed writes each row's token embedding plus that of its position.
	Embed(out Buffer, tokens Dense, positions Buffer, slots Slots, rows int)
	// Pick acts on the logits of the leading rows, as Sequence describes, and
	// moves each of those rows to its next position or retires it.
	Pick(logits Buffer, slots Slots, rows int)
}

// The short-time Fourier transform behind LogMel, in samples.
const (
	FrameSize = 400
	FrameHop  = 160
)

// Clip is the audio of one window.
type Clip struct {
	// Samples start half a frame early: frame i is Samples[i*FrameHop:][:FrameSize],
	// with zeros past the end.
	Samples []float32
	// Frames is how many frames come from the samples. The rest have the value 0.
	Frames int
	// Peak is the log10 mel power that values are floored 8 below, or OwnPeak.
	Peak float32
	// Thin is for the network, on a device that Thins. Its Whole must reach two positions
	// past the sound, so that the convolutions give the same at each one after that.
	Thin Thinning
}

// OwnPeak as a Clip's Peak stands for the greatest value among its Frames.
const OwnPeak = -math.MaxFloat32

// Conv is a width-3 convolution over time with zero padding, then GELU.
type Conv struct {
	Out, In Buffer
	Weights Dense
	// Windows of Frames input rows each give Frames/Stride output rows.
	Windows, Frames, Stride int
	// Add, if not nil, is an Exact buffer that is added to each window's result.
	Add Buffer
	// Thin says which of Add's rows, one for each position of a whole window, go to the result's.
	Thin Thinning
}

// Linear multiplies the leading rows of In by a Dense.
type Linear struct {
	Out, In Buffer
	Weights Dense
	Rows    int
	// GELU applies the exact (erf) GELU to the result.
	GELU bool
	// SiLU applies x·sigmoid(x) to the result. Only a Transducer is asked to.
	SiLU bool
	// Accumulate adds the result to Out, a Residual buffer.
	Accumulate bool
	// Cache, if not nil, takes the last two parts of the result as keys and
	// values. Out takes the part before them, and is nil if there is none.
	Cache Cache
	// Entries gives each window's entry in a CrossCache. In an EncoderCache, window i has entry i.
	Entries []int
	// Thin says what the rows stand for in such an entry, and attention to it counts them so.
	Thin Thinning
	// Slots gives each row's entry and time in a SelfCache. For the logits, if not nil,
	// it says how large a batch to expect.
	Slots Slots
}

// CachedAttention lets each row of a pass attend to a cache: to its window's
// entry of a CrossCache, or to positions up to its own in a SelfCache, by way of
// Sequence.Origins. Scores are scaled by HeadSize^-0.5.
type CachedAttention struct {
	Out, Query Buffer
	Cache      Cache
	Slots      Slots
	Rows       int
	// Keep lists, in rising order, the heads of a CrossCache whose scaled scores, before
	// the softmax, are kept for sequences that ask for it. Keep[i] has the number FirstKept+i.
	// Of a thinned window, only the scores of its Whole positions are kept.
	Keep      []int
	FirstKept int
}
