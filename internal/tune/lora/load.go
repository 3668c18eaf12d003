package lora

import (
	"unsafe"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

func (n *Network) load(tensors model.Tensors) {
	s := n.stream
	for _, d := range n.frozen {
		if weights := tensors[d.name+".weight"]; d.weights.Type() == kernels.NF4 {
			wide := n.work.merged.View(0, kernels.F16, d.rows, d.columns)
			n.uploadHalves(wide, weights)
			s.Quantize(d.weights, wide)
		} else {
			s.Zero(d.weights) // The tokens' matrix has rows to spare.
			n.uploadHalves(d.weights.Slice(0, weights.Shape[0]), weights)
		}
		if bias, ok := tensors[d.name+".bias"]; ok {
			s.Upload(d.bias, bias.Float32s())
		} else {
			d.bias = nil
		}
	}
	for name, norm := range n.norms {
		s.Upload(norm.Gain, tensors[name+".weight"].Float32s())
		s.Upload(norm.Shift, tensors[name+".bias"].Float32s())
	}
	s.Upload(n.audioPositions, tensors["encoder.positional_embedding"].Float32s())
	n.embeddings, n.textPositions = tensors[n.tokens.name+".weight"], tensors["decoder.positional_embedding"].Float32s()
}

// uploadHalves lays a convolution's weights out as gpu.Conv takes them.
func (n *Network) uploadHalves(to *gpu.Tensor, from quant.Tensor) {
	n.stream.UploadFunc(to, func(part []byte, offset int) {
		halves := unsafe.Slice((*uint16)(unsafe.Pointer(&part[0])), len(part)/2)
		if len(from.Shape) == 3 {
			backend.ReadByTap(halves, offset/2, from, to.Columns())
		} else {
			from.ReadHalf(halves, offset/2)
		}
	})
}
