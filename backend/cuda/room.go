package cuda

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/kernels"
)

// Holds reports whether the memory that is free now is enough for the needs, with the
// weights at the precision, the ops' scratch memory and what the driver has yet to take. Wait reports a failure.
func (d *Device) Holds(needs backend.Needs) bool {
	free, err := d.card.FreeMemory()
	d.fail(err)
	return d.bytesOf(needs)+programBytes <= free
}

func (d *Device) bytesOf(needs backend.Needs) int64 {
	total := needs.Weights*int64(d.compact.Bytes(1)) + slabBytes // the last slab is part empty
	if d.precision != F16 {
		total += needs.Weights/32 + 2*int64(kernels.F16.Bytes(pieceElements)) // scales and convolutions, and room to load
	}
	for _, spec := range needs.Buffers {
		t, columns := bufferLayout(spec)
		bytes := int64(spec.Rows) * int64(t.Bytes(columns))
		if total += bytes; needsScratch(spec) {
			total += scratchFactor * bytes
		}
	}
	for _, spec := range needs.Caches {
		const keysAndValues = 2
		total += keysAndValues * int64(spec.Entries*spec.Heads*spec.Time) * int64(d.cacheType(spec).Bytes(backend.HeadSize))
	}
	s := needs.Slots
	return total + int64(s.Slots*s.Positions*s.KeptHeads)*int64(kernels.F32.Bytes(s.Frames))
}
