package layer3

import (
	"bytes"
	"maps"
	"slices"
	"testing"
)

// FuzzDecode runs the decoder without the net that package audio puts under every codec.
func FuzzDecode(f *testing.F) {
	for mode := range byte(36) {
		f.Add(mode*7, bytes.Repeat([]byte{0, 0, mode, 0x12, 0x6a, 0x35, 0x1c + mode, 0x11, 0x03}, 150))
	}
	rates := slices.Sorted(maps.Keys(bandEdges))
	f.Fuzz(func(t *testing.T, mode byte, data []byte) {
		frame := Frame{Rate: rates[int(mode>>3)%len(rates)], Channels: 1 + int(mode&1), MidSide: mode&2 != 0, Intensity: mode&4 != 0}
		var decoder Decoder
		for chunk := range slices.Chunk(data, 700) {
			side := min(len(chunk), 32)
			frame.Side, frame.Data = chunk[:side], chunk[side:]
			samples := make([]float32, 2*lines*frame.Channels)
			_ = decoder.Decode(samples, frame) // most frames are damaged
			if i := slices.IndexFunc(samples, func(sample float32) bool { return !(sample >= -1 && sample <= 1) }); i >= 0 {
				t.Fatalf("sample %d is %v", i, samples[i])
			}
		}
	})
}
