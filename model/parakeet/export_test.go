package parakeet

import "github.com/whisper/whisper/backend"

// Observe has each named intermediate result shown to a function.
func (b *Batch) Observe(observe func(name string, result backend.Buffer)) { b.observe = observe }
