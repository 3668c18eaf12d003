package backend

// Transducer is a Device that can also run Parakeet: a Conformer over windows of any length,
// and a search for tokens and their durations. A device need not be one. If it is:
//
//   - NewDense takes ForFilter, ForSearch and a Scale, and Linear takes SiLU.
//   - Linear may write a Residual buffer without Accumulate, and Norm may write the buffer that it reads.
//
// Windows lie one after another with no padding, so the ops that look along time are given each
// one's length in rows, which is at least 1. They have read the lengths by the time they return.
// A window's result depends neither on its neighbours nor on its place among them.
type Transducer interface {
	Device

	// Features writes each clip's audio.NeMoMel, after audio.NormalizeBands, to out: len(clip)/FrameHop
	// rows of FeatureBands columns. It has read the samples by the time it returns.
	Features(out Buffer, clips [][]float32)
	Subsample(Subsample)
	RelativeAttention(RelativeAttention)
	GatedConv(GatedConv)
	NewSearcher(SearcherSpec) (Searcher, error)
}

// The sizes that a Transducer's ops are made for.
const (
	FeatureBands = 128
	// Subsampling is how many rows of features give one frame, which is a row of the encoder.
	Subsampling = 8
	// WideHeadSize is the width of a head in RelativeAttention.
	WideHeadSize = 128
	// FilterTaps is the size of a ForFilter's row: 3 times by 3 bands, or 9 frames.
	FilterTaps = 9
)

// Subsample takes each window's features, as an image of one channel, through three convolutions of
// 3 by 3 with a stride of 2 and a border of zeros. Each halves the bands and the times, rounding up:
//
//	x = ReLU(Filters[0] * features)          every channel reads the one image
//	x = ReLU(Mixers[0] · (Filters[1] * x))   each channel reads itself, then the channels are mixed
//	x = ReLU(Mixers[1] · (Filters[2] * x))
//
// A window of n rows gives n/Subsampling, rounded up. Each is [FeatureBands/Subsampling][channel].
type Subsample struct {
	Out, In Buffer
	// Filters are ForFilter, and Mixers ForEncoder and Fine.
	Filters [3]Dense
	Mixers  [2]Dense
	// Lengths are those in In.
	Lengths []int
}

// RelativeAttention lets every row of each window attend to all of that window. In each head, the
// score of row i for row j is
//
//	((query[i] + u)·key[j] + (query[i] + v)·position[i-j]) / sqrt(WideHeadSize)
type RelativeAttention struct {
	// A row of In is a query, a key and a value, each as wide as Out.
	Out, In Buffer
	// Positions is an Activation buffer of 2n-1 rows, where no window is longer than n. Row r is
	// position[n-1-r], so that the rows run the way the keys do.
	Positions Buffer
	// Biases is an Exact buffer of two rows, u and v.
	Biases  Buffer
	Lengths []int
}

// GatedConv is the middle of a Conformer's convolution module. A row of In is two halves, a and b,
// each as wide as Out. The filter runs along time over each channel, with zeros outside the window:
//
//	Out = SiLU(Filter * (a · sigmoid(b)))
type GatedConv struct {
	Out, In Buffer
	Filter  Dense
	Lengths []int
}
