package gpu_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pierrec/lz4/v4"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// sequence appends literals and, unless its length is 0, a match.
func sequence(block, literals []byte, offset, length int) []byte {
	rest := func(n int) {
		for n -= 15; n >= 0; n -= 255 {
			block = append(block, byte(min(n, 255)))
		}
	}
	block = append(block, byte(min(len(literals), 15)<<4|min(max(length-4, 0), 15)))
	rest(len(literals))
	if block = append(block, literals...); length > 0 {
		block = binary.LittleEndian.AppendUint16(block, uint16(offset))
		rest(length - 4)
	}
	return block
}

// compress is the kernel's twin. It enters 32 positions at a time, and skips more the longer it has found nothing.
func compress(data []byte) (block []byte) {
	const factor = 2654435761
	var latest [1 << 12]uint16
	done := 0
	for window := 0; window+12 <= len(data); window += (window - done) / 256 * 16 {
		for start := window; start < window+32 && start+12 <= len(data); start++ {
			slot := &latest[(binary.LittleEndian.Uint32(data[start:])*factor+uint32(data[start+4]))*factor>>20]
			offset, end := int(uint16(start)-*slot), start
			*slot = uint16(start)
			for start >= done && offset > 0 && end < len(data)-5 && data[end] == data[end-offset] {
				end++
			}
			if end-start >= 4 {
				block, done = sequence(block, data[done:start], offset, end-start), end
			}
		}
		window = max(window+32, done)
	}
	return sequence(block, data[done:], 0, 0)
}

func peerCompress(data []byte) []byte {
	block := make([]byte, lz4.CompressBlockBound(len(data)))
	return block[:must(lz4.CompressBlock(data, block, nil))]
}

func randomBytes(random *rand.Rand, n, values int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(random.IntN(values))
	}
	return data
}

// prose returns words that are as unevenly common as a language's.
func prose(random *rand.Rand, n int) (text []byte) {
	words := make([][]byte, 4000)
	for i := range words {
		words[i] = append(randomBytes(random, 2+random.IntN(8), 26), ' ')
	}
	for zipf := rand.NewZipf(random, 1.2, 1, uint64(len(words)-1)); len(text) < n; {
		text = append(text, words[zipf.Uint64()]...)
	}
	return text[:n]
}

const guardByte = 0xa5

// rows puts each run of bytes in a row of that size, before guard bytes.
func (r *rig) rows(runs [][]byte, size int) gpu.Blocks {
	data, sizes := bytes.Repeat([]byte{guardByte}, len(runs)*size), make([]int32, len(runs))
	for i, run := range runs {
		sizes[i] = int32(copy(data[i*size:][:size], run))
	}
	blocks := gpu.Blocks{Data: r.tensor(kernels.Uint8, len(runs), size), Sizes: r.ints(sizes...)}
	r.UploadBytes(blocks.Data, data)
	return blocks
}

// lz4 runs an op into rows of that size. A bad block gives nil. Nothing may be written after a good one.
func (r *rig) lz4(run func(gpu.LZ4) gpu.Blocks, op gpu.LZ4, size int) (runs [][]byte, sizes []int32) {
	r.t.Helper()
	op.Out = r.rows(make([][]byte, op.In.Data.Rows()), size)
	data, sizes := make([]byte, op.Out.Data.Bytes()), make([]int32, op.In.Data.Rows())
	r.DownloadBytes(data, run(op).Data)
	r.DownloadInts(sizes, op.Out.Sizes)
	r.wait("lz4")
	runs = make([][]byte, len(sizes))
	for i, n := range sizes {
		if row := data[i*size:][:size]; n >= 0 {
			if runs[i] = row[:n]; bytes.Count(row[n:], []byte{guardByte}) != size-int(n) {
				r.t.Errorf("block %d has bytes after its %d", i, n)
			}
		}
	}
	return runs, sizes
}

func TestLZ4(t *testing.T) {
	onTiers(t, func(r *rig) {
		r.SetOverlap(true)
		far := randomBytes(r.random, 300, 256)
		inputs := [][]byte{
			prose(r.random, 9000), randomBytes(r.random, 3000, 256), randomBytes(r.random, 1000, 2), bytes.Repeat([]byte("abcdefg"), 300),
			// Repeats at the greatest offset, and just beyond.
			slices.Concat(far, make([]byte, 65535-len(far)), far, make([]byte, 65536-len(far)), far),
		}
		for _, n := range []int{0, 1, 11, 12, 13, 14, 15, 24, 25, 43, 44, 45, 269, 270, 271, 279, 280, 525} {
			inputs = append(inputs, make([]byte, n), randomBytes(r.random, n, 256))
		}
		size := len(inputs[4])
		blocks, _ := r.lz4(r.Compress, gpu.LZ4{In: r.rows(inputs, size)}, kernels.LZ4Bound(size))
		for i, input := range inputs {
			got := make([]byte, len(input)+1)
			if n, err := lz4.UncompressBlock(blocks[i], got); err != nil || !bytes.Equal(got[:n], input) {
				r.t.Errorf("block %d: pierrec/lz4 reads %d bytes that are not the %d given: %v", i, n, len(input), err)
			}
			if !bytes.Equal(blocks[i], compress(input)) {
				r.t.Errorf("block %d differs from the twin's", i)
			}
			if peer := peerCompress(input); len(blocks[i]) > len(peer)*6/5+40 {
				r.t.Errorf("block %d has %d bytes, and pierrec/lz4's %d", i, len(blocks[i]), len(peer))
			}
			blocks = append(blocks, peerCompress(input))
		}
		results, _ := r.lz4(r.Decompress, gpu.LZ4{In: r.rows(blocks, 8191)}, size)
		for i, got := range results {
			if !bytes.Equal(got, inputs[i%len(inputs)]) {
				r.t.Errorf("block %d of 2 x %d comes back changed", i, len(inputs))
			}
		}

		x := r.filled(f32, func(i int) float64 { return float64(i % 9) }, 5, 100)
		back := r.poisoned(f32, 5, 100)
		r.Decompress(gpu.LZ4{In: r.Compress(gpu.LZ4{In: gpu.Blocks{Data: x.View(0, kernels.Uint8, 5, 400)}}), Out: gpu.Blocks{Data: back.View(0, kernels.Uint8, 5, 400)}})
		r.check("a tensor's bytes", back, x.values, exact)
	}, kernels.WMMA)
}

// Each block is alone in tensors that it fills, so the simulator finds any access outside them.
func TestBadLZ4BlocksHaveTheirFault(t *testing.T) {
	onTiers(t, func(r *rig) {
		const room = 40
		match := func(offset, length int) []byte { return sequence(nil, []byte("abc"), offset, length) }
		for block, want := range map[string]kernels.LZ4Fault{
			"\x30ab": kernels.LZ4Truncated, "\xf0": kernels.LZ4Truncated, "\xf0\xff\xff": kernels.LZ4Truncated,
			"\x30abc\x01": kernels.LZ4Truncated, "\x3fabc\x01\x00\xff": kernels.LZ4Truncated, string(match(1, 4)): kernels.LZ4Truncated,
			string(match(0, 4)) + "\x00": kernels.LZ4BadOffset, string(match(4, 4)) + "\x00": kernels.LZ4BadOffset, "\x00\x01\x00\x00": kernels.LZ4BadOffset,
			string(match(3, room-2)) + "\x00": kernels.LZ4NoRoom, string(match(3, room-3)) + "\x10a": kernels.LZ4NoRoom, string(match(1, 1<<17)) + "\x00": kernels.LZ4NoRoom,
			string(match(3, room-4)) + "\x10a": room, "\x31abc": 3,
		} {
			if _, got := r.lz4(r.Decompress, gpu.LZ4{In: r.rows([][]byte{[]byte(block)}, len(block)), Lenient: true}, room); got[0] != int32(want) {
				r.t.Errorf("%.20q gives %d, not %d", block, got[0], want)
			}
		}
		in := gpu.Blocks{Data: r.rows(make([][]byte, 3), 8).Data, Sizes: r.ints(9, -1, 0)}
		_, compressed := r.lz4(r.Compress, gpu.LZ4{In: in, Lenient: true}, room)
		_, decompressed := r.lz4(r.Decompress, gpu.LZ4{In: in, Lenient: true}, room)
		if bad := int32(kernels.LZ4BadSize); !slices.Equal(compressed, []int32{bad, bad, 1}) || !slices.Equal(decompressed, []int32{bad, bad, int32(kernels.LZ4Truncated)}) {
			r.t.Errorf("bad sizes give %v and %v", compressed, decompressed)
		}

		op := gpu.LZ4{In: r.rows([][]byte{{0}, {0}, {0, 1, 0, 0}, {0}, {0}, {1}}, 4), Out: r.rows(make([][]byte, 6), room)}
		r.Replay(r.Capture(func() { r.Decompress(op) }))
		if err := r.Wait(); !errors.Is(err, gpu.ErrBadBlock) || err.Error() != "lz4: bad block 2: a match's offset is 0 or reaches before its start" {
			r.t.Errorf("Wait gives %v", err)
		}
	}, kernels.WGMMA)
}

// Damaged blocks lie between empty ones, whose rows must stay as they were.
func TestDamagedLZ4BlocksAreReadAsByThePeer(t *testing.T) {
	onTiers(t, func(r *rig) {
		const room = 324
		blocks := [][]byte{{0}}
		for range 300 {
			block := peerCompress(slices.Concat(randomBytes(r.random, 20, 256), randomBytes(r.random, 100, 2), make([]byte, 200)))
			if block[r.random.IntN(len(block))] ^= 1 << r.random.IntN(8); r.random.IntN(4) == 0 {
				block = block[:1+r.random.IntN(len(block))]
			}
			blocks = append(blocks, block, []byte{0})
		}
		results, sizes := r.lz4(r.Decompress, gpu.LZ4{In: r.rows(blocks, room), Lenient: true}, room)
		faults := map[int32]bool{}
		for i, block := range blocks {
			want := make([]byte, room+1)
			n, err := lz4.UncompressBlock(block, want[:room])
			// The peer also takes a block that lacks its last sequence. With an empty one, that is whole.
			if m, whole := lz4.UncompressBlock(append(slices.Clone(block), 0x10, 0), want); err == nil && whole == nil && m == n+1 {
				err = errors.New("it ends with a match")
			}
			if faults[min(sizes[i], 0)] = true; (err != nil) != (sizes[i] < 0) || err == nil && !bytes.Equal(results[i], want[:n]) {
				r.t.Errorf("%x gives %d, and the peer %d, %v", block, sizes[i], n, err)
			}
		}
		if len(faults) != 4 {
			r.t.Errorf("the damage gave only %v", faults)
		}
	}, kernels.MMA)
}

func TestMistakesWithLZ4AreNamed(t *testing.T) {
	in := func(a *gpu.Tensor) gpu.Blocks { return gpu.Blocks{Data: a.View(0, kernels.Uint8, 4, 128)} }
	checkMistakes(t, []mistake{
		{"input f16[4 64] with the sizes no tensor is not", func(r *rig, a *gpu.Tensor) { r.Compress(gpu.LZ4{In: gpu.Blocks{Data: a}}) }},
		{"input no tensor with", func(r *rig, _ *gpu.Tensor) { r.Decompress(gpu.LZ4{}) }},
		{"with the sizes int32[3] is not", func(r *rig, a *gpu.Tensor) {
			r.Compress(gpu.LZ4{In: gpu.Blocks{Data: in(a).Data, Sizes: r.ints(1, 2, 3)}})
		}},
		{"output uint8[4 143] has no rows of 144", func(r *rig, a *gpu.Tensor) {
			r.Compress(gpu.LZ4{In: in(a), Out: gpu.Blocks{Data: r.tensor(kernels.Uint8, 4, 143)}})
		}},
		{"output no tensor with", func(r *rig, a *gpu.Tensor) { r.Decompress(gpu.LZ4{In: in(a)}) }},
		{"overlaps the input", func(r *rig, a *gpu.Tensor) { r.Decompress(gpu.LZ4{In: in(a), Out: in(a)}) }},
		{"does not fit the weights uint8[8 64]", func(r *rig, a *gpu.Tensor) { r.Linear(gpu.Linear{In: a, Weights: a.View(0, kernels.Uint8, 8, 64)}) }},
	})
}

// BenchmarkLZ4 takes 512 MiB in blocks of 64 KiB. GB/s counts those alone, and %copy all that is read and written.
func BenchmarkLZ4(b *testing.B) {
	const size, kinds, rows = 1 << 16, 16, 8192
	r := openCard(b)
	copying, plain := r.copyRate(), gpu.Blocks{Data: r.tensor(kernels.Uint8, rows, size)}
	packed := gpu.Blocks{Data: r.tensor(kernels.Uint8, rows, kernels.LZ4Bound(size)), Sizes: r.tensor(kernels.Int32, rows)}
	for name, data := range map[string][]byte{"prose": prose(r.random, kinds*size), "random": randomBytes(r.random, kinds*size, 256), "zeros": make([]byte, kinds*size)} {
		r.UploadBytes(plain.Data.Slice(0, kinds), data)
		for filled := kinds; filled < rows; filled *= 2 {
			r.Copy(plain.Data.Slice(filled, 2*filled), plain.Data.Slice(0, filled))
		}
		r.Compress(gpu.LZ4{In: plain, Out: packed})
		own, peer := 0, 0
		for block := range slices.Chunk(data, size) {
			own, peer = own+len(compress(block)), peer+len(peerCompress(block))
		}
		run := func(what string, op func(gpu.LZ4) gpu.Blocks, in, out gpu.Blocks) {
			b.Run(fmt.Sprint(name, "/", what), func(b *testing.B) {
				rate := rows * size / r.time(b, func() { op(gpu.LZ4{In: in, Out: out}) })
				b.ReportMetric(rate, "GB/s")
				b.ReportMetric(100*rate*float64(len(data)+own)/float64(len(data))/copying, "%copy")
				b.ReportMetric(100*float64(own)/float64(len(data)), "%size")
				b.ReportMetric(100*float64(peer)/float64(len(data)), "%peer-size")
			})
		}
		run("compress", r.Compress, plain, packed)
		run("decompress", r.Decompress, packed, plain)
	}
}
