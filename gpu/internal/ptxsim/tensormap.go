package ptxsim

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/whisper/whisper/gpu/internal/driver"
)

const (
	maxRank = 5
	// swizzleSpan is the bytes in a row of a box or of a wgmma's tile, and piece those that stay together.
	swizzleSpan = 128
	piece       = 16
	// parameterBase is the generic address of a launch's parameters.
	parameterBase = 1 << 59
)

// swizzle permutes the pieces of a row by the row's place among eight.
func swizzle(address uint64) uint64 { return address ^ address/swizzleSpan%8*piece }

// tensorMap is what the simulator keeps in a map's 128 bytes.
type tensorMap struct {
	Base              uint64
	Sizes, Strides    [maxRank]int64
	Box               [maxRank]int32
	Rank, ElementSize int32
}

// refusal returns why cuTensorMapEncodeTiled would refuse a map, or "".
func refusal(m driver.TensorMap) string {
	switch rank := len(m.Sizes); {
	case !slices.Contains([]int{1, 2, 4}, m.ElementSize) || rank > maxRank || len(m.Box) != rank || len(m.Strides) != rank-1:
		return "it is malformed"
	case m.Base == 0 || m.Base%piece != 0:
		return "its base is null or not a multiple of 16"
	case slices.Min(m.Sizes) < 1 || int64(slices.Max(m.Sizes)) > 1<<32:
		return "a size is not from 1 to 2^32"
	case slices.ContainsFunc(m.Strides, func(s int) bool { return s%piece != 0 || uint64(s) >= 1<<40 }):
		return "a stride is not a multiple of 16 below 2^40"
	case slices.Min(m.Box) < 1 || slices.Max(m.Box) > 256:
		return "a side of the box is not from 1 to 256"
	case m.Box[0]*m.ElementSize%piece != 0 || m.Box[0]*m.ElementSize > swizzleSpan:
		return "a row of the box is not a multiple of 16 bytes up to 128"
	}
	return ""
}

func (c *context) EncodeTensorMap(m driver.TensorMap) (encoded [128]byte, err error) {
	if reason := refusal(m); reason != "" {
		return encoded, fmt.Errorf("the tensor map %+v: %s", m, reason)
	}
	t := tensorMap{Base: uint64(m.Base), Rank: int32(len(m.Sizes)), ElementSize: int32(m.ElementSize)}
	for i, stride := range append([]int{m.ElementSize}, m.Strides...) {
		t.Sizes[i], t.Strides[i], t.Box[i] = int64(m.Sizes[i]), int64(stride), int32(m.Box[i])
	}
	_, err = binary.Encode(encoded[:], binary.LittleEndian, t)
	return encoded, err
}
