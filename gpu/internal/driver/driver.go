// Package driver is the NVIDIA driver's API, as much of it as the project uses,
// behind interfaces that a simulator can also meet.
package driver

// Driver is a loaded and initialised driver.
type Driver interface {
	// Version is the CUDA version that the driver supports, as 1000*major + 10*minor.
	Version() int
	Cards() ([]Card, error)
	Open(ordinal int) (Context, error)
}

// Sealed holds a Driver where only package gpu's own can reach it.
type Sealed struct{ driver Driver }

// Seal wraps a driver.
func Seal(d Driver) *Sealed { return &Sealed{d} }

// Unseal returns the driver that s holds, or else the installed one.
func Unseal(s *Sealed) (Driver, error) {
	if s == nil || s.driver == nil {
		return Load()
	}
	return s.driver, nil
}

// Card describes one GPU.
type Card struct {
	Ordinal int
	Name    string
	// Capability is 10*major + minor.
	Capability      int
	Memory          int64
	Multiprocessors int
	// SharedMemory is the most bytes that a block can opt in to.
	SharedMemory int
}

// Handles to what a Context holds.
type (
	// Pointer is an address in the card's memory.
	Pointer uint64
	// Stream is an ordered queue of work.
	Stream uintptr
	// Event is a point in a stream.
	Event uintptr
	// Function is a compiled kernel.
	Function uintptr
	// Graph is recorded work, ready to launch.
	Graph uintptr
)

// Launch is one run of a kernel.
type Launch struct {
	Function    Function
	Grid, Block [3]int
	// Shared is the dynamic shared memory of a block, in bytes.
	Shared int
	// Parameters are the kernel's, packed in order, each at its own alignment.
	Parameters []byte
	// DependentLaunch lets the kernel start before the one ahead of it ends (programmatic
	// dependent launch). It needs capability 90.
	DependentLaunch bool
}

// TensorMap describes a tiled tensor to TMA. The
// innermost dimension comes first, boxes are swizzled by 128 bytes, and what lies
// outside the tensor reads as zero.
type TensorMap struct {
	Base Pointer
	// ElementSize is 1, 2 (f16) or 4 (f32).
	ElementSize int
	Sizes, Box  []int
	// Strides are in bytes, for every dimension but the first.
	Strides []int
}

// Context is an open card. Any goroutine may call it, and several at once.
type Context interface {
	FreeMemory() (int64, error)
	Alloc(bytes int) (Pointer, error)
	Free(Pointer) error
	// AllocHost returns page-locked host memory.
	AllocHost(bytes int) ([]byte, error)
	FreeHost([]byte) error

	// Upload and Download are queued on the stream when the host memory comes from
	// AllocHost. With other memory they are done with it when they return.
	Upload(s Stream, dst Pointer, src []byte) error
	Download(s Stream, dst []byte, src Pointer) error
	// Copy moves bytes within the card.
	Copy(s Stream, dst, src Pointer, bytes int) error
	// Fill sets 32-bit words to a value.
	Fill(s Stream, dst Pointer, value uint32, words int) error

	// Compile loads PTX and returns its entry, allowed that much dynamic shared memory.
	Compile(ptx, entry string, shared int) (Function, error)
	Launch(Stream, Launch) error
	// EncodeTensorMap returns the 128 bytes that a kernel takes as a parameter.
	EncodeTensorMap(TensorMap) ([128]byte, error)

	// NewStream returns a stream that waits for no other. An urgent one's blocks start before the others'.
	NewStream(urgent bool) (Stream, error)
	Synchronize(Stream) error
	NewEvent() (Event, error)
	Record(Stream, Event) error
	// WaitEvent blocks the caller, and StreamWait the stream, until an event is reached.
	WaitEvent(Event) error
	StreamWait(Stream, Event) error
	// Elapsed returns the milliseconds between two events that have been reached.
	Elapsed(start, end Event) (float32, error)

	// Capture records, without running it, what record puts on the stream.
	Capture(s Stream, record func() error) (Graph, error)
	LaunchGraph(Stream, Graph) error
	FreeGraph(Graph) error

	// Close frees all that the context holds.
	Close() error
}
