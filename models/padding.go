package models

import (
	"maps"
	"slices"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// paddings has what each model that was measured needs of the silence after a short clip, by its
// signature. A name or a shape would not do: a fine-tune has those of the model that it came from.
// Tiny makes more errors at every stride, so it is not here, and small a few more in nearly full windows.
var paddings = map[string]model.Padding{
	"4e16e1ce665300c2": {Margin: 50, Stride: 16, NearlyFull: true}, // base
	"23b325533a6694c8": {Margin: 50, Stride: 4},                    // small
	"4d93046823cd57ad": {Margin: 50, Stride: 4, NearlyFull: true},  // turbo
}

// signature names a set of weights by the first block of every tensor, in q8_0. It is the same for
// their f32, f16 and q8_0 files, and differs once any layer has been trained further or stored more coarsely.
func signature(tensors model.Tensors) string {
	var blocks []byte
	values := make([]float32, quant.Q80.BlockLen())
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		tensor := tensors[name]
		if tensor.Type != quant.Q80 {
			tensor.ReadFloat32(values, 0)
			tensor = quant.FromFloat32(values, len(values)).Convert(quant.Q80)
		}
		blocks = append(blocks, tensor.Data[:quant.Q80.Bytes(len(values))]...)
	}
	return shortHash(blocks)
}
