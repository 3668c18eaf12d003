package cuda

import (
	"errors"
	"fmt"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// holding is what a handle has on the card. It allocates all or nothing.
type holding struct {
	device   *Device
	releases []func() error
	err      error
}

// tensor allocates a tensor, unless an earlier one has failed.
func (h *holding) tensor(t kernels.Type, shape ...int) *gpu.Tensor {
	if h.err != nil {
		return nil
	}
	tensor, err := h.device.card.NewTensor(t, shape...)
	h.err, h.releases = err, append(h.releases, tensor.Free)
	return tensor
}

// zeros allocates a tensor and clears it.
func (h *holding) zeros(t kernels.Type, shape ...int) *gpu.Tensor {
	tensor := h.tensor(t, shape...)
	if tensor != nil {
		h.device.loader().Zero(tensor)
	}
	return tensor
}

// floats allocates a vector with these values.
func (h *holding) floats(values []float32) *gpu.Tensor {
	tensor := h.tensor(kernels.F32, len(values))
	if tensor != nil {
		h.device.loader().Upload(tensor, values)
	}
	return tensor
}

// count adds a tensor's size to a total, for as long as it is held.
func (h *holding) count(total *int64, tensor *gpu.Tensor) {
	if h.err != nil {
		return
	}
	bytes := int64(tensor.Bytes())
	*total += bytes
	h.releases = append(h.releases, func() error {
		*total -= bytes
		return nil
	})
}

// leaveRoom fails unless the ops will find their scratch memory. They allocate it
// as they run, too late to ask for a smaller batch.
func (h *holding) leaveRoom() {
	if h.err != nil {
		return
	}
	var free int64
	if free, h.err = h.device.card.FreeMemory(); h.err == nil && free < scratchFactor*h.device.encoderBytes {
		h.err = fmt.Errorf("no room is left for scratch memory: %w", gpu.ErrOutOfMemory)
	}
}

// finish frees everything if anything failed.
func (h *holding) finish() error {
	if h.err != nil {
		h.Free()
	}
	if errors.Is(h.err, gpu.ErrOutOfMemory) {
		return fmt.Errorf("%w: %w", backend.ErrOutOfMemory, h.err)
	}
	return h.err
}

// Free waits for the work that may use the memory, and gives it back.
func (h *holding) Free() {
	d := h.device
	d.fail(d.drain())
	for _, release := range h.releases {
		d.fail(release())
	}
	h.releases = nil
}

// arena packs large weights into slabs. The driver would round each up to 2 MiB,
// which wastes a seventh of a large model.
type arena struct{ slabs []*slab }

type slab struct {
	memory      *gpu.Tensor
	used, users int
}

const (
	slabBytes = 64 << 20
	// leastInSlab is the size up to which the driver packs allocations itself.
	leastInSlab = 1 << 20
)

// matrix allocates weights.
func (h *holding) matrix(t kernels.Type, rows, columns int) *gpu.Tensor {
	const alignment = 1024
	// There is room for a scale in each row.
	bytes, a := quant.RoundUp(rows*(t.Bytes(columns)+4)+alignment, alignment), &h.device.weights
	if h.err != nil || bytes <= leastInSlab || bytes > slabBytes/2 {
		return h.tensor(t, rows, columns)
	}
	i := slices.IndexFunc(a.slabs, func(s *slab) bool { return s.used+bytes <= slabBytes })
	if i < 0 {
		var memory *gpu.Tensor
		if memory, h.err = h.device.card.NewTensor(kernels.Int32, slabBytes/4); h.err != nil {
			return nil
		}
		i, a.slabs = len(a.slabs), append(a.slabs, &slab{memory: memory})
	}
	s := a.slabs[i]
	view := s.memory.View(s.used, t, rows, columns)
	s.used, s.users = s.used+bytes, s.users+1
	h.releases = append(h.releases, func() error {
		if s.users--; s.users > 0 {
			return nil
		}
		a.slabs = slices.DeleteFunc(a.slabs, func(other *slab) bool { return other == s })
		return s.memory.Free()
	})
	return view
}

// grow returns the Int32 vector in place, having replaced it if it had fewer words.
func (d *Device) grow(place **gpu.Tensor, words int) (*gpu.Tensor, error) {
	if old := *place; old != nil {
		if old.Columns() >= words {
			return old, nil
		}
		d.fail(d.drain())
		d.fail(old.Free())
	}
	var err error
	*place, err = d.card.NewTensor(kernels.Int32, words)
	return *place, err
}
