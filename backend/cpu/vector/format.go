package vector

// Format is a way to multiply rows of activations by a matrix: a layout for
// each of the two, and the kernel that reads them.
//
// A matrix is a run of panels of Width columns. A panel in f32 is
// [depth][Width] weights, then Width biases. In 8 bits it is [depth/group][Width][group]
// signed weights, then Width each of scales, sums of the weights, and biases.
//
// A row in f32 is its values. In 8 bits it is depth unsigned bytes, then the
// scale and the offset that turn a byte back into its value.
type Format struct {
	// Width is the number of columns in a panel. It divides Step.
	Width int
	// Rows is how many rows the kernel multiplies at a time.
	Rows int
	// Span is 0 for f32. In 8 bits it is how many products the kernel adds up in 16 bits, where
	// they would saturate unless the weights, and above 4 the rows too, were scaled to prevent it.
	Span int

	group         int
	multiply      multiplyKernel
	quantizeRow   func(dst []byte, x []float32)
	rectifyRow    func(dst []byte, x, input, gain, shift []float32)
	quantizePanel func(panel []byte, x []float32, stride, depth int)
	// A format has one of these two.
	convolve convolveKernel
	narrow   *Format
}

type multiplyKernel func(out []float32, in, matrix []byte, rows, depth, outStride, inStride int, accumulate bool)

// rowPadding holds a row's scale and offset, and keeps rows of a power-of-two
// length from falling into the same cache sets.
const rowPadding = 64

// RowSize returns the bytes that a row takes.
func (f *Format) RowSize(depth int) int {
	if f.Span == 0 {
		return 4*depth + rowPadding
	}
	return depth + rowPadding
}

// Multiple returns how many elements of a row the kernels take at a time.
func (f *Format) Multiple() int {
	if f.Span == 0 {
		return 4
	}
	return max(16, 2*f.Span)
}

// MatrixSize returns the bytes that columns, a multiple of Width, take.
func (f *Format) MatrixSize(columns, depth int) int {
	if f.Span == 0 {
		return columns * (4*depth + 4)
	}
	return columns * (depth + 12)
}

// EncodeRow lays x out as a row. In 8 bits its length is a multiple of Step.
func (f *Format) EncodeRow(dst []byte, x []float32) {
	dst = dst[:f.RowSize(len(x))]
	if f.Span == 0 {
		copy(Floats(dst), x)
		return
	}
	require(len(x) > 0 && len(x)%Step == 0)
	f.quantizeRow(dst, x)
}

// EncodeRectified lays out the ReLU of input·gain + shift, whose length is a multiple of 32, as a row
// of 8 bits. It first writes those values to the start of x, which is the whole row, and 0 in the rest.
func (f *Format) EncodeRectified(dst []byte, x, input, gain, shift []float32) {
	n := len(input)
	require(f.Span > 0 && n > 0 && n%32 == 0 && n <= len(x) && len(x)%Step == 0)
	clear(x[n:])
	f.rectifyRow(dst[:f.RowSize(len(x))], x, input, gain[:n], shift[:n])
}

// EncodePanel lays out the panel whose column j has the weights x[k*stride+j] and
// the bias bias[j]. The depth is a multiple of f.Multiple.
func (f *Format) EncodePanel(panel []byte, x []float32, stride, depth int, bias []float32) {
	terms := Floats(panel[:f.MatrixSize(f.Width, depth)])
	copy(terms[len(terms)-f.Width:], bias[:f.Width])
	if f.Span == 0 {
		for k := range depth {
			copy(terms[k*f.Width:], x[k*stride:][:f.Width])
		}
		return
	}
	require(depth > 0 && depth%f.Multiple() == 0 && stride >= 0 && (depth-1)*stride+f.Width <= len(x))
	f.quantizePanel(panel, x, stride, depth)
}

// Column writes the weights of one column of a matrix, which is len(dst) deep.
func (f *Format) Column(dst []float32, matrix []byte, column int) {
	lane := column % f.Width
	panel := matrix[f.MatrixSize(column-lane, len(dst)):]
	if f.Span == 0 {
		for k := range dst {
			dst[k] = Floats(panel)[k*f.Width+lane]
		}
		return
	}
	scale := Floats(panel[len(dst)*f.Width:])[lane]
	for k := range dst {
		dst[k] = scale * float32(int8(panel[f.layout().weightIndex(k, lane)]))
	}
}

func (f *Format) layout() plainLayout { return plainLayout{f.Width, f.Span, f.group} }

// Product describes Out = In × Matrix + bias.
type Product struct {
	// Out has its rows OutStride elements apart.
	Out       []float32
	OutStride int
	// In holds Rows encoded rows, one after another.
	In     []byte
	Matrix []byte
	// Columns is a multiple of the format's Width, and Depth of 16, or in 8 bits of Step.
	Rows, Columns, Depth int
	// Accumulate adds the result to Out.
	Accumulate bool
}

// Multiply computes a product. A row's result does not depend on the other rows.
func (f *Format) Multiply(p *Product) {
	inStride, size := f.RowSize(p.Depth), f.MatrixSize(p.Columns, p.Depth)
	require(p.Rows > 0 && p.Columns > 0 && p.Columns&(f.Width-1) == 0 && p.Depth > 0 && p.Depth%16 == 0)
	require(f.Span == 0 || p.Depth%Step == 0)
	require(p.OutStride >= 0 && (p.Rows-1)*p.OutStride+p.Columns <= len(p.Out))
	require(p.Rows*inStride <= len(p.In) && size <= len(p.Matrix))
	f.multiply(p.Out, p.In, p.Matrix[:size], p.Rows, p.Depth, p.OutStride, inStride, p.Accumulate)
}
