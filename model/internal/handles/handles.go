// Package handles allocates what a network keeps on a device, or only lists it.
package handles

import (
	"cmp"

	"github.com/whisper/whisper/backend"
)

// Set allocates handles, all or none.
type Set struct {
	Device  backend.Device
	handles []backend.Handle
	err     error
}

// Make makes one handle, unless an earlier one has failed.
func Make[Spec any, H backend.Handle](s *Set, create func(Spec) (H, error), spec Spec) (handle H) {
	if s.err != nil {
		return handle
	}
	if handle, s.err = create(spec); s.err == nil {
		s.Add(handle)
	}
	return handle
}

// Add takes over a handle that was made elsewhere.
func (s *Set) Add(handle backend.Handle) { s.handles = append(s.handles, handle) }

// Table makes a buffer that holds values.
func (s *Set) Table(values []float32, spec backend.BufferSpec) backend.Buffer {
	table := Make(s, s.Device.NewBuffer, spec)
	if s.err == nil {
		s.Device.Upload(table, values)
	}
	return table
}

// Finish waits for the device, and frees every handle if anything failed.
func (s *Set) Finish() error {
	err := cmp.Or(s.err, s.Device.Wait())
	if err != nil {
		s.Free()
	}
	return err
}

// Free frees every handle.
func (s *Set) Free() {
	for _, handle := range s.handles {
		handle.Free()
	}
	s.handles = nil
}
