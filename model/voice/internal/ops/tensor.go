package ops

// Buffer numbers the memory of one tensor at a time.
type Buffer int

// Buffers is how many a Worker has.
const Buffers = 3

// Shape is that of a tensor, [Frames][Bands][Channels], for the longest clip of a group.
type Shape struct {
	Frames, Bands, Channels int
	// Per is how many of a clip's frames make one. A shorter clip has only those that its own reach into.
	Per int
}

// Width returns the number of values in a frame.
func (s Shape) Width() int { return s.Bands * s.Channels }

// Line returns the shape that has those channels for each frame.
func (s Shape) Line(channels int) Shape {
	s.Bands, s.Channels = 1, channels
	return s
}

// Tensor is a place in a buffer: frame i starts at the value Origin + i·Stride.
type Tensor struct {
	Shape
	Buffer         Buffer
	Origin, Stride int
}

// Every is a view of every nth frame.
func (t Tensor) Every(n, first int) Tensor {
	t.Origin, t.Frames, t.Stride = t.Origin+first*t.Stride, t.Frames/n, t.Stride*n
	return t
}

// Slice is a view of some channels of a tensor that has one band.
func (t Tensor) Slice(first, channels int) Tensor {
	t.Origin, t.Channels = t.Origin+first, channels
	return t
}
