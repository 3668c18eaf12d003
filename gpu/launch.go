package gpu

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
)

// kernel is an entry of the cache. Its other fields are set once ready is closed.
type kernel struct {
	ready    chan struct{}
	program  *ptx.Program
	function driver.Function
	err      error
}

func (k *kernel) isReady() bool {
	select {
	case <-k.ready:
		return true
	default:
		return false
	}
}

// kernel finds a generator's kernel, or starts to compile it in the background.
func (d *Device) kernel(generator kernels.Generator) *kernel {
	if known, ok := d.compiled.Load(generator); ok {
		d.hits.Add(1)
		return known.(*kernel)
	}
	entry, known := d.compiled.LoadOrStore(generator, &kernel{ready: make(chan struct{})})
	k := entry.(*kernel)
	if !known {
		d.compiles.Add(1)
		d.compiling.Go(func() {
			defer close(k.ready)
			if k.program, k.err = generator.Generate(d.info.Tier); k.err == nil {
				k.function, k.err = d.context.Compile(k.program.Text, k.program.Name, k.program.Shared)
			}
		})
	}
	return k
}

// Launch runs a generator's kernel. Its arguments are a *Tensor for an address, where
// nil is 0; an int for a U32 or an S32; a float32 for an F32; and a TensorMap.
func (s *Stream) Launch(generator kernels.Generator, grid kernels.Grid, args ...any) {
	if !s.require(generator != nil && reflect.TypeOf(generator).Comparable(), "the generator %T is not comparable", generator) {
		return
	}
	k, overlap := s.device.kernel(generator), s.overlap
	s.enqueue(task{kernel: k, run: func() error {
		if <-k.ready; k.err != nil {
			return k.err
		}
		parameters, err := s.device.pack(k.program.Parameters, args)
		if err == nil {
			err = s.timed(k.program.Name, driver.Launch{
				Function: k.function, Grid: grid, Block: [3]int{k.program.Threads, 1, 1}, Shared: k.program.Shared,
				Parameters: parameters, DependentLaunch: overlap && k.program.DependentLaunch,
			})
		}
		if err != nil {
			return fmt.Errorf("kernel %s: %w", k.program.Name, err)
		}
		return nil
	}})
}

// launchBehind is Launch for an op's second kernel. That may always start early, for it reads nothing ahead that the first writes.
func (s *Stream) launchBehind(generator kernels.Generator, grid kernels.Grid, args ...any) {
	defer s.SetOverlap(s.overlap)
	s.SetOverlap(true)
	s.Launch(generator, grid, args...)
}

// pack checks arguments against a kernel's parameters, and lays them out.
func (d *Device) pack(parameters []ptx.Type, args []any) ([]byte, error) {
	if len(args) != len(parameters) {
		return nil, fmt.Errorf("it takes %d arguments, not %d", len(parameters), len(args))
	}
	packed := make([]byte, 0, 512)
	for i, t := range parameters {
		for len(packed)%min(t.Size(), 64) != 0 {
			packed = append(packed, 0)
		}
		fits := false
		switch arg := args[i].(type) {
		case nil:
			fits, packed = t == ptx.U64, binary.LittleEndian.AppendUint64(packed, 0)
		case *Tensor:
			if arg == nil {
				arg = &Tensor{device: d}
			}
			fits, packed = t == ptx.U64 && arg.device == d, binary.LittleEndian.AppendUint64(packed, uint64(arg.data))
		case int:
			fits = t == ptx.U32 && arg == int(uint32(arg)) || t == ptx.S32 && arg == int(int32(arg))
			packed = binary.LittleEndian.AppendUint32(packed, uint32(arg))
		case float32:
			fits, packed = t == ptx.F32, binary.LittleEndian.AppendUint32(packed, math.Float32bits(arg))
		case TensorMap:
			encoded, err := arg.encode(d)
			if err != nil {
				return nil, err
			}
			fits, packed = t == ptx.TensorMap, append(packed, encoded[:]...)
		}
		if !fits {
			return nil, fmt.Errorf("argument %d, %v, is no %v of this device", i+1, args[i], t)
		}
	}
	return packed, nil
}

// TensorMap is a kernel's argument that lets TMA load a tensor in boxes, in the WGMMA tier.
// Boxes land in shared memory swizzled by 128 bytes, with zeros for what is outside the tensor.
type TensorMap struct {
	Tensor *Tensor
	// Box has a size for each of the tensor's last dimensions, innermost first, and then one
	// for all the rest together.
	Box []int
}

func (m TensorMap) encode(d *Device) ([128]byte, error) {
	t := m.Tensor
	if !t.is(kernels.Int8, kernels.FP8, kernels.F16, kernels.F32) || t.device != d || len(m.Box) == 0 || len(m.Box) > len(t.shape)+1 {
		return [128]byte{}, fmt.Errorf("%v has no boxes of %v on this device", t, m.Box)
	}
	described := driver.TensorMap{Base: t.data, ElementSize: t.t.Bytes(1), Box: m.Box}
	stride := described.ElementSize
	for i := range len(m.Box) - 1 {
		size := t.shape[len(t.shape)-1-i]
		stride *= size
		described.Sizes, described.Strides = append(described.Sizes, size), append(described.Strides, stride)
	}
	described.Sizes = append(described.Sizes, t.Bytes()/stride)
	return d.context.EncodeTensorMap(described)
}

// operand returns a tensor as the tier's matrix kernels take it.
func (s *Stream) operand(t *Tensor, box []int) any {
	if s.device.info.Tier != kernels.WGMMA {
		return t
	}
	return TensorMap{t, box}
}
