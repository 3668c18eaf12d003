package gpu

import (
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// repackBytes is about how much of a file's blocks waits on the card at once.
const repackBytes = 4 << 20

// UploadBlocks sets a tensor in a block format to rows of that format, as ggml's files
// store them. If there are too few, the rest are zeros. It has read the data by the
// time it returns.
func (s *Stream) UploadBlocks(to *Tensor, data []byte) {
	if !s.require(to.blocked() && to.t != kernels.NF4, "cannot upload ggml's blocks to %v", to) {
		return
	}
	kernel := kernels.Repack{Type: to.t, Columns: to.Columns()}
	rowBytes := kernel.RowBytes()
	if !s.require(rowBytes > 0 && len(data)%rowBytes == 0 && len(data) <= to.Rows()*rowBytes, "%d bytes are not rows of whole blocks that fit %v", len(data), to) {
		return
	}
	first, rows := 0, len(data)/rowBytes
	for first < rows {
		n := min(rows-first, quant.RoundUp(repackBytes/rowBytes+1, kernels.TileRows))
		part, limit := data[first*rowBytes:][:n*rowBytes], first+quant.RoundUp(n, kernels.TileRows)
		// Every format's block has an even size.
		stored := s.temporary(scratchWeights, kernels.F16, len(part)/2)
		s.UploadFunc(stored, func(memory []byte, offset int) { copy(memory, part[offset:]) })
		s.Launch(kernel, kernel.Grid(n), to.Slice(first, limit), stored, n)
		first = limit
	}
	if first < to.Rows() {
		s.Zero(to.Slice(first, to.Rows()))
	}
}

// Quantize turns an F16 or F32 matrix into NF4, with the codes that bitsandbytes gives it. Its rows are a
// multiple of kernels.TileRows, and its columns of kernels.NF4Block. A nil out stands for a new tensor.
func (s *Stream) Quantize(out, in *Tensor) *Tensor {
	if !s.require(in.floats() && in.Columns()%kernels.NF4Block == 0, "quantize: %v is not f16 or f32 in whole blocks of %d", in, kernels.NF4Block) {
		return out
	}
	out = s.output(out, kernels.NF4, in.shape...)
	if s.require(out.isMatrix(in.Rows(), in.Columns(), kernels.NF4), "quantize: the output %v is not nf4 that fits the input %v", out, in) {
		kernel := kernels.QuantizeNF4{Input: in.t, Columns: in.Columns()}
		s.Launch(kernel, kernel.Grid(in.Rows()), out, in, in.Rows())
	}
	return out
}

// Dequantize widens a tensor in a block format to F16. A nil out stands for a new tensor.
func (s *Stream) Dequantize(out, in *Tensor) *Tensor {
	if !s.require(in.blocked(), "dequantize: %v is in no block format", in) {
		return out
	}
	out = s.output(out, kernels.F16, in.shape...)
	if s.require(out.isMatrix(in.Rows(), in.Columns(), kernels.F16), "dequantize: the output %v does not fit the input %v", out, in) {
		kernel := kernels.Dequantize{Type: in.t, Columns: in.Columns()}
		s.Launch(kernel, kernel.Grid(in.Rows()), out, in, in.Rows())
	}
	return out
}

func (t *Tensor) blocked() bool { return t != nil && t.t.Blocked() }
