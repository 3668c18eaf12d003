package gpu

import (
	"fmt"
	"math"
	"slices"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// Tensor is a row-major array in a card's memory. Ops take it as a matrix whose
// columns are its last dimension.
type Tensor struct {
	device *Device
	t      kernels.Type
	shape  []int
	// data is the first element, and scales that of a Scaled type's scales, one a row.
	data, scales driver.Pointer
	// owner says that this is no view, and has not been freed.
	owner bool
}

// alignment is that of every tensor that owns its memory.
const alignment = 256

// NewTensor allocates a tensor, and leaves its elements undefined.
func (d *Device) NewTensor(t kernels.Type, shape ...int) (*Tensor, error) {
	tensor := &Tensor{device: d, t: t, shape: slices.Clone(shape), owner: true}
	if err := tensor.check(); err != nil {
		return nil, err
	}
	var err error
	if tensor.data, err = d.context.Alloc(tensor.footprint()); err != nil {
		return nil, fmt.Errorf("allocating %v: %w", tensor, err)
	}
	tensor.placeScales()
	return tensor, nil
}

func (t *Tensor) check() error {
	size := 1.0
	for _, n := range t.shape {
		size *= float64(max(n, 0))
	}
	if len(t.shape) == 0 || size == 0 || size > math.MaxInt/8 || t.t.Bytes(t.Columns()) == 0 {
		return fmt.Errorf("there can be no tensor %v", t)
	}
	if t.t.Tiled() && (t.Rows()%kernels.TileRows != 0 || t.Columns()%32 != 0) {
		return fmt.Errorf("the tensor %v is not whole tiles of %d rows and 32 columns", t, kernels.TileRows)
	}
	return nil
}

func (t *Tensor) scalesOffset() int { return quant.RoundUp(t.Bytes(), alignment) }

// footprint is the size of the elements and the scales together.
func (t *Tensor) footprint() int {
	if t.t.Scaled() {
		return t.scalesOffset() + 4*t.Rows()
	}
	return t.Bytes()
}

func (t *Tensor) placeScales() {
	if t.t.Scaled() {
		t.scales = t.data + driver.Pointer(t.scalesOffset())
	}
}

// Free gives the memory back. Call it once the work that uses the tensor has been
// waited for. It does nothing to a view, or to nil.
func (t *Tensor) Free() error {
	if t == nil || !t.owner {
		return nil
	}
	t.owner = false
	return t.device.context.Free(t.data)
}

// Type returns the format of the elements.
func (t *Tensor) Type() kernels.Type { return t.t }

// Shape returns the dimensions, outermost first.
func (t *Tensor) Shape() []int { return slices.Clone(t.shape) }

// Columns returns the last dimension.
func (t *Tensor) Columns() int { return t.shape[len(t.shape)-1] }

// Rows returns the product of all dimensions but the last.
func (t *Tensor) Rows() int { return product(t.shape[:len(t.shape)-1]) }

func product(sizes []int) int {
	total := 1
	for _, n := range sizes {
		total *= n
	}
	return total
}

// Bytes returns the size of the elements.
func (t *Tensor) Bytes() int { return t.Rows() * t.t.Bytes(t.Columns()) }

// String returns the type and the shape, such as "f16[4 64]".
func (t *Tensor) String() string {
	if t == nil {
		return "no tensor"
	}
	return fmt.Sprintf("%v%v", t.t, t.shape)
}

// Slice returns a view of the rows from first up to limit, as a matrix. Like the
// slice of an array, it panics if they are not all there, or split a block format's tiles.
func (t *Tensor) Slice(first, limit int) *Tensor {
	if first < 0 || limit <= first || limit > t.Rows() || t.t.Tiled() && (first%kernels.TileRows != 0 || limit%kernels.TileRows != 0) {
		panic(fmt.Sprintf("gpu: %v has no rows %d to %d", t, first, limit))
	}
	view := &Tensor{device: t.device, t: t.t, shape: []int{limit - first, t.Columns()}}
	view.data = t.data + driver.Pointer(first*t.t.Bytes(t.Columns()))
	if t.scales != 0 {
		view.scales = t.scales + driver.Pointer(4*first)
	}
	return view
}

// View returns the tensor's memory, from a byte on, as another tensor. It panics
// if that does not fit.
func (t *Tensor) View(offset int, as kernels.Type, shape ...int) *Tensor {
	view := &Tensor{device: t.device, t: as, shape: slices.Clone(shape), data: t.data + driver.Pointer(offset)}
	if view.check() != nil || offset < 0 || offset+view.footprint() > t.footprint() {
		panic(fmt.Sprintf("gpu: %v does not hold %v at byte %d", t, view, offset))
	}
	view.placeScales()
	return view
}

// Scales returns a view of the tensor's F32 scales, one a row, and nil if its type has none.
func (t *Tensor) Scales() *Tensor {
	if t == nil || t.scales == 0 {
		return nil
	}
	return &Tensor{device: t.device, t: kernels.F32, shape: []int{t.Rows()}, data: t.scales}
}

// withScales returns a view that has those scales, which may be nil.
func (t *Tensor) withScales(scales *Tensor) *Tensor {
	view := t.Slice(0, t.Rows())
	if scales != nil {
		view.scales = scales.data
	}
	return view
}
