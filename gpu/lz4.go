package gpu

import (
	"errors"
	"fmt"

	"github.com/whisper/whisper/kernels"
)

// ErrBadBlock is in the error of a stream that has met a block which LZ4 cannot take.
var ErrBadBlock = errors.New("lz4: bad block")

// Blocks are runs of bytes, one at the start of each row.
type Blocks struct {
	// Data is Uint8, and Sizes has an Int32 for each of its rows. An input without Sizes fills its rows.
	Data, Sizes *Tensor
}

func (b Blocks) fit(rows int) bool {
	return b.Data.is(kernels.Uint8) && b.Data.Rows() == rows && rows <= kernels.MaxLZ4Blocks && b.Data.Columns() <= kernels.MaxLZ4Row &&
		(b.Sizes == nil || b.Sizes.isVector(rows, kernels.Int32))
}

// LZ4 turns each block of In into one of Out, to or from LZ4's block format. It writes nothing past
// a block's size in Out, and for a bad block nothing outside its row. The two must not overlap.
type LZ4 struct {
	// A nil tensor of Out stands for a new one. But Decompress needs its Data, for a block does not say how much it holds.
	In, Out Blocks
	// A bad block's size in Out is its kernels.LZ4Fault, which is negative. Unless the op is
	// Lenient, Wait also fails with ErrBadBlock. The ops before that Wait still run.
	Lenient bool
}

// Compress runs the op and returns its Out, whose rows must hold the kernels.LZ4Bound of In's.
func (s *Stream) Compress(op LZ4) Blocks {
	if s.checkBlocks(op.In) {
		bound := kernels.LZ4Bound(op.In.Data.Columns())
		op.Out.Data = s.output(op.Out.Data, kernels.Uint8, op.In.Data.Rows(), bound)
		s.require(op.Out.Data != nil && op.Out.Data.Columns() >= bound, "lz4: the output %v has no rows of %d for the input %v", op.Out.Data, bound, op.In.Data)
	}
	return s.lz4(op, true)
}

// Decompress runs the op and returns its Out.
func (s *Stream) Decompress(op LZ4) Blocks {
	s.checkBlocks(op.In)
	return s.lz4(op, false)
}

func (s *Stream) checkBlocks(in Blocks) bool {
	return s.require(in.Data != nil && in.fit(in.Data.Rows()), "lz4: the input %v with the sizes %v is not up to 2^28 rows of up to 2^30 bytes", in.Data, in.Sizes)
}

func (s *Stream) lz4(op LZ4, compress bool) Blocks {
	in, out := op.In, op.Out
	if s.err != nil ||
		!s.require(out.fit(in.Data.Rows()), "lz4: the output %v with the sizes %v is not a row of up to 2^30 bytes for each of %v", out.Data, out.Sizes, in.Data) ||
		!s.require(!out.Data.overlaps(in.Data), "lz4: the output %v overlaps the input %v", out.Data, in.Data) {
		return out
	}
	if s.badBlock == nil && !op.Lenient {
		if s.badBlock = s.output(nil, kernels.Int32, 1); s.err == nil {
			s.fail(s.device.context.Fill(s.handle, s.badBlock.data, 0, 1))
		}
	}
	rows, kernel := in.Data.Rows(), kernels.LZ4{Compress: compress, Whole: in.Sizes == nil, Lenient: op.Lenient}
	out.Sizes = s.output(out.Sizes, kernels.Int32, rows)
	s.Launch(kernel, kernel.Grid(rows), out.Data, out.Sizes, out.Data.Columns(), in.Data, in.Sizes, in.Data.Columns(), rows, s.badBlock)
	return out
}

// fetchBlockError starts to download what LZ4's kernels have reported. The function gives that once it has come.
func (s *Stream) fetchBlockError() func() error {
	if s.badBlock == nil {
		return func() error { return nil }
	}
	report := make([]int32, 1)
	s.DownloadInts(report, s.badBlock)
	return func() error {
		if report[0] == 0 {
			return nil
		}
		block, fault := kernels.ReadLZ4Report(report[0])
		return fmt.Errorf("%w %d: %v", ErrBadBlock, block, fault)
	}
}
