package cpu

import (
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

// Features writes each clip's normalised log-mel features.
func (d *Device) Features(handle backend.Buffer, clips [][]float32) {
	const bands = backend.FeatureBands
	out, first := handle.(*buffer), 0
	for _, clip := range clips {
		rows := len(clip) / backend.FrameHop
		if !d.reserve(4 * rows * bands) {
			return
		}
		values := d.shared.floats()[:rows*bands]
		d.run(jobFunc(func(_ *worker, block int) {
			audio.NeMoMel(values[block*melBlock*bands:min(rows, (block+1)*melBlock)*bands], clip, block*melBlock)
		}), quant.CeilDiv(rows, melBlock))
		audio.NormalizeBands(values)
		for row := range rows {
			copy(out.row(first+row), values[row*bands:])
		}
		first += rows
	}
}
