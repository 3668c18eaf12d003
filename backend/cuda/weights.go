package cuda

import (
	"slices"
	"unsafe"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// norm is a backend.Norm.
type norm struct {
	holding
	gpu.Norm
}

// NewNorm uploads a layer norm's weights.
func (d *Device) NewNorm(spec backend.NormSpec) (backend.Norm, error) {
	n := &norm{holding: holding{device: d}}
	n.Norm = n.layerNorm(spec)
	return n, n.finish()
}

func (h *holding) layerNorm(spec backend.NormSpec) gpu.Norm {
	return gpu.Norm{Kind: kernels.LayerNorm, Gain: h.floats(spec.Gain.Float32s()), Shift: h.floats(spec.Shift.Float32s()), Epsilon: backend.NormEpsilon}
}

// dense is a backend.Dense. Its rows and columns are padded with zeros to multiples of 64.
type dense struct {
	holding
	weights, bias *gpu.Tensor
	norm          gpu.Norm
	method        gpu.Method
	// bound, if not nil, is a magnitude that none of its results exceeds.
	bound *gpu.Tensor
	// folded says that the norm is in the weights.
	folded bool
}

// NewDense uploads a matrix with its bias and norm.
func (d *Device) NewDense(spec backend.DenseSpec) (backend.Dense, error) {
	if spec.Use == backend.ForFilter {
		return d.newFilter(spec.Parts[0])
	}
	w := &dense{holding: holding{device: d}, method: gpu.Tiled}
	if spec.Use == backend.ForDecoder || spec.Use == backend.ForEmbedding || spec.Use == backend.ForSearch {
		w.method = gpu.Skinny
	}
	first := spec.Parts[0].Weight
	depth := quant.RoundUp(first.Len()/first.Shape[0], backend.HeadSize)
	var bias []float32
	for _, part := range spec.Parts {
		values := make([]float32, part.Weight.Shape[0])
		if part.Bias.Data != nil {
			part.Bias.ReadFloat32(values, 0)
		}
		bias = append(bias, values...)
	}
	rows := quant.RoundUp(len(bias), backend.HeadSize)
	if spec.Norm != nil || slices.ContainsFunc(spec.Parts, func(part backend.Part) bool { return part.Bias.Data != nil }) {
		w.bias = w.floats(append(bias, make([]float32, rows-len(bias))...))
		w.scale(w.bias, spec.Scale)
	}
	if spec.Norm != nil {
		w.norm = w.layerNorm(*spec.Norm)
	}
	if spec.Norm != nil && spec.Use == backend.ForEncoder && d.precision == FP8 {
		w.bound = w.zeros(kernels.F32, 1)
	}
	stored := d.weightType(spec)
	w.weights = w.matrix(stored, rows, depth)
	w.count(&d.weightBytes, w.weights)
	w.norm.Hadamard = stored == kernels.Int8 // whose input is quantized too
	d.keepsBlocks = d.keepsBlocks || stored.Blocked() && spec.Use == backend.ForEncoder
	row := 0
	for _, part := range spec.Parts {
		for _, piece := range pieces(part.Weight) {
			w.load(row, piece, spec)
			row += piece.Shape[0]
		}
	}
	if stored == kernels.F16 && spec.Norm != nil && spec.Use == backend.ForEncoder && w.err == nil {
		w.folded = d.loader().Fold(gpu.Linear{Weights: w.weights, Bias: w.bias, Norm: w.norm}).Folded
	}
	return w, w.finish()
}

// blockTypes are the card's forms of a checkpoint's block formats.
var blockTypes = map[quant.Type]kernels.Type{
	quant.Q40: kernels.Q40, quant.Q41: kernels.Q41, quant.Q50: kernels.Q50, quant.Q51: kernels.Q51, quant.Q80: kernels.Q80,
	quant.Q4K: kernels.Q4K, quant.Q5K: kernels.Q5K, quant.Q6K: kernels.Q6K,
}

// weightType says how a matrix is stored. One in a block format stays in it, unless that
// is no smaller than the precision's own, or it has a Scale. Convolutions, Parakeet's search and what is Fine are f16.
func (d *Device) weightType(spec backend.DenseSpec) kernels.Type {
	stored := spec.Parts[0].Weight.Type
	mixed := slices.ContainsFunc(spec.Parts, func(part backend.Part) bool { return part.Weight.Type != stored })
	switch {
	case spec.Use == backend.ForConv, spec.Use == backend.ForSearch, spec.Fine:
		return kernels.F16
	case blockTypes[stored] != 0 && !mixed && spec.Scale == 0 && (d.precision == F16 || stored != quant.Q80):
		return blockTypes[stored]
	case d.precision != F16 && spec.Use != backend.ForEncoder:
		return kernels.Int8Tiles
	case d.precision == FP8 && spec.Use == backend.ForEncoder && spec.Norm == nil && len(spec.Parts) == 1:
		return kernels.FP8
	}
	return d.compact
}

// pieceElements bounds the memory in which weights wait to be converted.
const pieceElements = 8 << 20

// pieces cuts a matrix into runs of rows. All but the last have a multiple of HeadSize.
func pieces(matrix quant.Tensor) (all []quant.Tensor) {
	depth := matrix.Len() / matrix.Shape[0]
	most := quant.RoundUp(pieceElements/depth, backend.HeadSize)
	for first := 0; first < matrix.Shape[0]; first += most {
		rows := min(most, matrix.Shape[0]-first)
		data := matrix.Data[matrix.Type.Bytes(first*depth):][:matrix.Type.Bytes(rows*depth)]
		all = append(all, quant.Tensor{Type: matrix.Type, Shape: append([]int{rows}, matrix.Shape[1:]...), Data: data})
	}
	return all
}

// load puts a piece in the weights, from a row on.
func (w *dense) load(first int, piece quant.Tensor, spec backend.DenseSpec) {
	if w.err != nil {
		return
	}
	rows, depth := quant.RoundUp(piece.Shape[0], backend.HeadSize), w.weights.Columns()
	stream, to := w.device.loader(), w.weights.Slice(first, first+rows)
	if to.Type().Blocked() {
		stream.UploadBlocks(to, piece.Data)
		return
	}
	if to.Type() == kernels.F16 {
		uploadHalves(stream, to, piece, spec.Use)
		w.scale(to, spec.Scale)
		return
	}
	// There is room for the piece as f16, and behind that in any block format.
	var room *gpu.Tensor
	if room, w.err = w.device.grow(&w.device.loading, rows*depth); w.err != nil {
		return
	}
	halves := room.View(0, kernels.F16, rows, depth)
	if format := blockTypes[piece.Type]; format != 0 {
		blocks := room.View(halves.Bytes(), format, rows, depth)
		stream.UploadBlocks(blocks, piece.Data)
		stream.Dequantize(halves, blocks)
	} else {
		uploadHalves(stream, halves, piece, spec.Use)
	}
	w.scale(halves, spec.Scale)
	stream.Normalize(to, halves, gpu.Norm{Hadamard: w.norm.Hadamard})
	if w.bound != nil {
		stream.Bound(w.bound, gpu.Linear{Weights: halves, Bias: w.bias.View(kernels.F32.Bytes(first), kernels.F32, rows), Norm: w.norm})
	}
}

// scale multiplies weights by a DenseSpec's Scale.
func (w *dense) scale(weights *gpu.Tensor, by float32) {
	if by != 0 && by != 1 && w.err == nil {
		w.device.loader().Elementwise(gpu.Elementwise{In: weights, Out: weights, Scale: by})
	}
}

// uploadHalves sets the leading rows of an F16 matrix, and makes the others zero.
func uploadHalves(stream *gpu.Stream, to *gpu.Tensor, source quant.Tensor, use backend.Use) {
	rows := source.Shape[0]
	stream.UploadFunc(to.Slice(0, rows), func(bytes []byte, offset int) {
		halves := unsafe.Slice((*uint16)(unsafe.Pointer(&bytes[0])), len(bytes)/2)
		if use == backend.ForConv {
			backend.ReadByTap(halves, offset/2, source, to.Columns())
		} else {
			source.ReadHalf(halves, offset/2)
		}
	})
	if rows < to.Rows() {
		stream.Zero(to.Slice(rows, to.Rows()))
	}
}
