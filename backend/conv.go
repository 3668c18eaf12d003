package backend

import "github.com/whisper/whisper/quant"

// ConvTaps is the width of a convolution.
const ConvTaps = 3

// ReadByTap fills dst with the f16 elements, from index first on, of [out][in][tap]
// weights laid out as [out][tap][in], in rows that zeros pad to depth.
func ReadByTap(dst []uint16, first int, source quant.Tensor, depth int) {
	channels := source.Shape[1]
	stored, row := make([]uint16, ConvTaps*channels), make([]uint16, depth)
	for len(dst) > 0 {
		source.ReadHalf(stored, first/depth*len(stored))
		for i, value := range stored {
			row[i%ConvTaps*channels+i/ConvTaps] = value
		}
		n := copy(dst, row[first%depth:])
		dst, first = dst[n:], first+n
	}
}
