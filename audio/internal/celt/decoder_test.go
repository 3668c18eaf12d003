package celt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pion/opus"
)

// Any bytes are a frame, and random ones reach every size, split and resolution.
func TestRandomFramesDecodeAsInTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for stream := range 3000 {
		library, err := opus.NewDecoderWithOutput(Rate, 1)
		if err != nil {
			t.Fatal(err)
		}
		decoder := NewDecoder()
		var difference, energy float64
		for range 6 {
			packet := make([]byte, 3+random.IntN([]int{8, 60, 300, maxFrameBytes - 1}[stream%4]))
			for i := range packet {
				packet[i] = byte(random.Uint32())
			}
			if packet[0] = packet[0]&0xf8 | 0x80; random.IntN(30) == 0 {
				packet[1], packet[2] = 0xff, 0xff // silence
			}
			size := shortBlock / decimation << (packet[0] >> 3 & 3)
			got, want := make([]float32, size), make([]float32, size)
			if _, err := library.DecodeToFloat32(packet, want); err != nil || !Decodes(packet) {
				t.Fatalf("%x is refused: %v", packet, err)
			}
			if decoder.Decode(got, packet); slices.Max(decoder.levels[:]) > 16 {
				break // far above full scale, where the library saturates
			}
			for i := range got {
				difference, energy = difference+math.Pow(float64(got[i]-want[i]), 2), energy+math.Pow(float64(want[i]), 2)
			}
			if !(difference <= 1e-9*energy+1e-20) {
				t.Fatalf("stream %d: %x is off by %.2g", stream, packet, math.Sqrt(difference/energy))
			}
		}
	}
}

func TestOtherPacketsAreLeft(t *testing.T) {
	for name, packet := range map[string][]byte{
		"empty": nil, "lost": {0xb8, 0}, "SILK": {0x48, 1, 2}, "hybrid": {0x78, 1, 2}, "stereo": {0xbc, 1, 2}, "two frames": {0xb9, 1, 2},
		"too long": append([]byte{0xb8}, make([]byte, maxFrameBytes+1)...),
	} {
		if Decodes(packet) {
			t.Errorf("a packet that is %s is taken", name)
		}
	}
}
