// Package backend is the contract between the Whisper network and a device: a
// few fused ops over buffers that are made once. Transducer adds those of Parakeet.
//
// Ops return no errors and may run after they return. A device keeps its first
// error, skips all work from then on, and reports the error from Wait. Shapes
// are checked when a model loads, so an op may assume that they agree.
//
// A row's result never depends on the other rows of its batch or on how many
// there are: the order of every sum follows from the weights' shapes, the
// device and the SlotsSpec alone.
//
// A Device is used by one goroutine at a time.
//
// This package and those below it are exported for their siblings, and may change
// with any release.
package backend

import (
	"errors"

	"github.com/whisper/whisper/quant"
)

// HeadSize is the width of an attention head in every Whisper model.
const HeadSize = 64

// NormEpsilon is added to the variance in a layer norm.
const NormEpsilon = 1e-5

// ErrOutOfMemory is wrapped by an allocation that the device has no room for.
// The device stays usable, so the caller may free what it holds and ask for less.
var ErrOutOfMemory = errors.New("out of device memory")

// ErrNotFinite is the error of a Pick that meets logits which are NaN or infinite.
var ErrNotFinite = errors.New("the network's logits are not finite: its weights or its input are damaged")

// Device holds weights and buffers, and runs the ops on them.
type Device interface {
	Allocator
	Ops

	// Info describes the device.
	Info() Info
	// Replay calls ops, which uses Ops methods only, the given number of times. The
	// device may round the rows up, adding retired ones, and may repeat a record of
	// the calls: they must be the same whenever the slots and the pass are.
	Replay(slots Slots, pass Pass, times int, ops func(Pass))
	// Repeat calls ops, which runs so many windows through encoder ops other than LogMel, and fills
	// no CrossCache. The device may repeat a record of the calls: they must be the same whenever
	// the stream, a Residual buffer, the windows and their Thinning are.
	Repeat(stream Buffer, windows int, ops func())
	// Wait returns when all ops have run, with the first error among them.
	Wait() error
	// Download waits, then copies the leading rows of a buffer to dst.
	Download(dst []float32, src Buffer) error
	// Upload sets the leading rows of a buffer.
	Upload(dst Buffer, src []float32)
	// Close frees all that the device holds.
	Close() error
}

// Info is what a scheduler needs to know of a device.
type Info struct {
	Name string
	// Precision is the coarsest format that it computes in, such as "int8". Name has it too.
	Precision string
	// Memory is how many more bytes caches and buffers should take at most.
	Memory int64
	// EncoderWindows is how many windows an encoder pass takes to advantage.
	EncoderWindows int
	// SpareWindows is how many windows to encode ahead of their turn, where the encoder
	// runs beside the decoder and the host.
	SpareWindows int
	// StepsPerWait is how many decoder steps hide the cost of one Wait.
	StepsPerWait int
	// CacheBytes is the size of one element of a cross-attention cache.
	CacheBytes int
	// Thins says that the ops take a Thinning, for one window at a time: EncoderWindows is then 1.
	// Other devices are only given the zero value.
	Thins bool
}

// Allocator makes what the ops work on.
type Allocator interface {
	// NewDense and NewNorm may read their tensors until the next Wait returns.
	NewDense(DenseSpec) (Dense, error)
	NewNorm(NormSpec) (Norm, error)
	NewBuffer(BufferSpec) (Buffer, error)
	NewCache(CacheSpec) (Cache, error)
	NewSlots(SlotsSpec) (Slots, error)
}

// Needs lists what a network and a batch ask of an Allocator.
type Needs struct {
	// Weights counts elements.
	Weights int64
	Buffers []BufferSpec
	Caches  []CacheSpec
	Slots   SlotsSpec
}

// Handle is something that lives on a device, in a layout of the device's choice.
type Handle interface{ Free() }

// The kinds of handle.
type (
	// Dense is a weight matrix with its bias and the norm that comes before it.
	Dense Handle
	// Norm is a layer norm's gain and shift.
	Norm Handle
	// Buffer is rows of activations.
	Buffer Handle
	// Cache is keys and values, each [entry][head][time][HeadSize].
	Cache Handle
)

// Use says which op reads a Dense, so that the device can lay it out for that.
type Use int

// The uses of a Dense.
const (
	// ForEncoder weights multiply whole windows in Linear.
	ForEncoder Use = iota
	// ForDecoder weights multiply the rows of a Pass in Linear.
	ForDecoder
	// ForConv weights are [out][in][ConvTaps].
	ForConv
	// ForEmbedding weights are read by Embed, and by Linear for the logits.
	ForEmbedding
	// ForFilter weights are [channel][FilterTaps], for a Transducer's Subsample and GatedConv.
	ForFilter
	// ForSearch weights are a Searcher's. They may have any number of outputs.
	ForSearch
)

// DenseSpec describes y = W·norm(x) + b. Widths are multiples of HeadSize, except
// a convolution's input, which is a multiple of 16, and an embedding's output.
type DenseSpec struct {
	// Name is unique within a model.
	Name string
	Use  Use
	// Parts are stacked along the output: query, key and value, for example.
	Parts []Part
	// Norm, if not nil, is applied to the input, which is then a Residual buffer.
	Norm *NormSpec
	// Scale, if not 0, is a power of two that multiplies W and b. Only a Transducer is given one.
	Scale float32
	// Fine marks a small matrix that is sensitive to rounding. A device may keep it finer than its precision.
	Fine bool
}

// Part is one [out][in] matrix. A Bias without Data is zero.
type Part struct{ Weight, Bias quant.Tensor }

// NormSpec is a layer norm's weights.
type NormSpec struct{ Gain, Shift quant.Tensor }

// Role says what a buffer holds, and so how exact it must be.
type Role int

// The roles of a buffer.
const (
	// Activation passes from one op to the next, and may be as narrow as the arithmetic.
	Activation Role = iota
	// Residual is the stream that blocks add to. It is f32, though the encoder's may be f16.
	Residual
	// Exact is f32 that is only read as it is: logits and positions.
	Exact
)

// BufferSpec describes a Buffer.
type BufferSpec struct {
	Role       Role
	Rows, Cols int
	// Decoder says that the rows are those of a Pass, not of whole windows.
	Decoder bool
}

// CacheKind says which op reads a Cache.
type CacheKind int

// The kinds of cache.
const (
	// EncoderCache has an entry for each window of an encoder pass. Attention reads it.
	EncoderCache CacheKind = iota
	// CrossCache has an entry for each window being decoded.
	CrossCache
	// SelfCache has an entry for each slot.
	SelfCache
)

// CacheSpec describes a Cache.
type CacheSpec struct {
	Kind                 CacheKind
	Entries, Heads, Time int
}
