// Package kernels generates GPU kernels for transformer math: a shape goes in, and
// PTX and a launch size come out. It needs no GPU. Package gpu launches them.
//
// Each family is one comparable struct whose fields are compiled into the kernel.
// Its comment lists the kernel's parameters in order; one that the options leave
// unused is still passed. Matrices are row-major, and aligned to 16 bytes.
//
// A family with a method Tiled is used through what that returns. No kernel's result for a
// row depends on the other rows, on their number, or on the tiling, except as Tiled says.
package kernels

import (
	"errors"
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
)

var errNotTiled = errors.New("the kernel has no tiling: call its method Tiled first")

// Tier is a generation of tensor-core instructions.
type Tier int

// The tiers.
const (
	// WMMA runs on compute capability 7.0 and up.
	WMMA Tier = iota + 1
	// MMA is mma.sync with cp.async, on 8.0 and up.
	MMA
	// WGMMA is wgmma with TMA, on 9.0 alone.
	WGMMA
)

// String returns "wmma", "mma" or "wgmma".
func (t Tier) String() string {
	if t < WMMA || t > WGMMA {
		return fmt.Sprintf("Tier(%d)", int(t))
	}
	return [...]string{WMMA: "wmma", MMA: "mma", WGMMA: "wgmma"}[t]
}

// Target returns the architecture that the tier's kernels are built for.
func (t Tier) Target() ptx.Target {
	return map[Tier]ptx.Target{WMMA: ptx.SM70, MMA: ptx.SM80, WGMMA: ptx.SM90a}[t]
}

// Generator makes a kernel. It must be comparable, for it is the key of a cache.
type Generator interface {
	Generate(Tier) (*ptx.Program, error)
}

// Grid is the number of blocks in a launch, along each axis.
type Grid [3]int

// Type is the format of a tensor's elements.
type Type int

// The element formats.
const (
	F16 Type = iota + 1
	F32
	// Int8 values come with an F32 scale for each row.
	Int8
	Int32
	// The block formats are ggml's q4_0, q4_1 and so on, for weights. TileRows gives
	// their layout on the card.
	Q40
	Q41
	Q50
	Q51
	Q80
	Q4K
	Q5K
	Q6K
	// FP8 values are e4m3, with an F32 scale for each row, in the WGMMA tier. Each HeadSize
	// of them are in the order that an Int8 cache has, which a product does not notice.
	FP8
	// Int8Tiles is Int8 for the weights of a GEMV, in the tiles of a block format. A warp then reads whole
	// lines of the cache. A tile holds each row's 32 bytes in turn.
	Int8Tiles
	// NF4 is the block format of bitsandbytes' 4-bit normal floats, with an f16 scale for each NF4Block.
	NF4
	// Uint8 is plain bytes, which only LZ4 takes.
	Uint8
)

var formats = map[Type]struct {
	name string
	size int
}{
	F16: {"f16", 2}, F32: {"f32", 4}, Int8: {"int8", 1}, Int32: {"int32", 4}, FP8: {"fp8", 1}, Int8Tiles: {"int8_tiles", 1},
	Q40: {name: "q4_0"}, Q41: {name: "q4_1"}, Q50: {name: "q5_0"}, Q51: {name: "q5_1"}, Q80: {name: "q8_0"},
	Q4K: {name: "q4_K"}, Q5K: {name: "q5_K"}, Q6K: {name: "q6_K"}, NF4: {name: "nf4"}, Uint8: {"uint8", 1},
}

// String returns the format's name, such as "f16".
func (t Type) String() string { return formats[t].name }

// Scaled reports whether each row comes with an F32 scale.
func (t Type) Scaled() bool { return t == Int8 || t == FP8 || t == Int8Tiles }

// Bytes returns the size of that many elements, which in a block format are a multiple of 32.
func (t Type) Bytes(elements int) int {
	if t.Blocked() {
		return elements / chunkDepth * blockFormats[t].rowBytes()
	}
	return formats[t].size * elements
}

// HeadSize is the width of an attention head.
const HeadSize = 64

// needMultiple fails the kernel unless n is a positive multiple of unit.
func needMultiple(k *ptx.Kernel, what string, n, unit int) bool {
	ok := n > 0 && unit > 0 && n%unit == 0
	if !ok {
		k.Failf("%s is %d, which is not a positive multiple of %d", what, n, unit)
	}
	return ok
}
