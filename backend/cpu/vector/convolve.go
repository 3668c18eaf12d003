package vector

type convolveKernel func(out []float32, in, matrix []byte, rows, depth, taps, gap, outStride, inStride int, scale, offset, floor float32, accumulate bool)

// NarrowWidth is a multiple of every narrow format's Width.
const NarrowWidth = 32

// Narrow returns the format of the same precision that convolves.
func (f *Format) Narrow() *Format {
	if f.narrow != nil {
		return f.narrow
	}
	return f
}

// Convolution is a product whose rows are read where they lie, so they may overlap.
// Each is Taps runs of Depth elements.
type Convolution struct {
	// Out has its rows OutStride elements apart.
	Out       []float32
	OutStride int
	// In is one encoded row, of Length elements. The first run starts at element First.
	In                                 []byte
	Length, First, InStride, TapStride int
	// Matrix is Taps·Depth deep.
	Matrix []byte
	// Columns is a multiple of the format's Width, and Depth of its Multiple.
	// In a RectifiedBytes, each run starts at such a multiple too.
	Rows, Columns, Taps, Depth int
	// Accumulate adds the result to Out, and Rectify then raises it to 0.
	Accumulate, Rectify bool
}

// Convolve computes a convolution in a narrow format.
func (f *Format) Convolve(c *Convolution) {
	size := f.MatrixSize(c.Columns, c.Taps*c.Depth)
	require(c.Rows > 0 && c.Columns > 0 && c.Columns&(f.Width-1) == 0 && c.Taps > 0 && c.Depth > 0 && c.Depth%f.Multiple() == 0)
	require(c.OutStride >= 0 && (c.Rows-1)*c.OutStride+c.Columns <= len(c.Out) && size <= len(c.Matrix))
	require(c.First >= 0 && c.InStride >= 0 && c.TapStride >= 0)
	require(c.First+(c.Rows-1)*c.InStride+(c.Taps-1)*c.TapStride+c.Depth <= c.Length)
	element, floor := 1, negativeInfinity
	var scale, offset float32
	if f.Span == 0 {
		element = 4
		require(4*c.Length <= len(c.In))
	} else {
		require(!f.layout().long() || (c.First|c.InStride|c.TapStride)%f.Multiple() == 0)
		terms := Floats(c.In[c.Length:])
		scale, offset = terms[0], terms[1]
	}
	if c.Rectify {
		floor = 0
	}
	f.convolve(c.Out, c.In[element*c.First:], c.Matrix[:size], c.Rows, c.Depth, c.Taps, element*(c.TapStride-c.Depth),
		c.OutStride, element*c.InStride, scale, offset, floor, c.Accumulate)
}

// convolve gathers each row, and multiplies it.
func (l plainLayout) convolve(out []float32, in, matrix []byte, rows, depth, taps, gap, outStride, inStride int, scale, offset, floor float32, accumulate bool) {
	run, multiply, column := depth, l.multiplyBytes, taps*depth+12
	if l.span == 0 {
		run, multiply, column = 4*depth, l.multiplyFloats, 4*taps*depth+4
	}
	gathered := make([]byte, taps*run+8)
	copy(Floats(gathered[taps*run:]), []float32{scale, offset})
	for row := range rows {
		for tap := range taps {
			copy(gathered[tap*run:], in[row*inStride+tap*(run+gap):][:run])
		}
		results := out[row*outStride:][:len(matrix)/column]
		multiply(results, gathered, matrix, 1, taps*depth, 0, 0, accumulate)
		for i, v := range results {
			results[i] = max(v, floor)
		}
	}
}
