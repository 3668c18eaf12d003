package handles

import "github.com/whisper/whisper/backend"

// Lister is as much of a device as making a batch uses. It only notes what it is asked for.
type Lister struct {
	backend.Device
	backend.Needs
	Described backend.Info
}

// Info returns Described.
func (l *Lister) Info() backend.Info { return l.Described }

// Wait has nothing to wait for.
func (l *Lister) Wait() error { return nil }

// NewBuffer notes a buffer.
func (l *Lister) NewBuffer(spec backend.BufferSpec) (backend.Buffer, error) {
	l.Buffers = append(l.Buffers, spec)
	return nil, nil
}

// NewCache notes a cache.
func (l *Lister) NewCache(spec backend.CacheSpec) (backend.Cache, error) {
	l.Caches = append(l.Caches, spec)
	return nil, nil
}

// NewSlots notes the slots.
func (l *Lister) NewSlots(spec backend.SlotsSpec) (backend.Slots, error) {
	l.Slots = spec
	return nil, nil
}
