package model

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model/internal/handles"
	"github.com/whisper/whisper/quant"
)

// Needs returns what a network of this shape and one batch would ask of the device
// that info describes. It allocates nothing.
func (s Shape) Needs(info backend.Info, options BatchOptions) (backend.Needs, error) {
	list := &handles.Lister{Described: info}
	for _, e := range s.layout() {
		list.Weights += int64(quant.Tensor{Shape: e.shape}.Len())
	}
	_, err := (&Network{shape: s, device: list}).NewBatch(options)
	return list.Needs, err
}
