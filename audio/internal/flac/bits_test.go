package flac

import (
	"math/rand/v2"
	"testing"
)

func TestRiceEqualsReadingEachPart(t *testing.T) {
	for trial := range 3000 {
		data := make([]byte, rand.IntN(200))
		for i := range data {
			if rand.IntN(1+trial%20) == 0 { // long runs of zeros too
				data[i] = byte(rand.Uint32())
			}
		}
		var fast, plain bitReader
		fast.reset(data)
		plain.reset(data)
		low, got := uint(trial%31), make([]int32, rand.IntN(100))
		rice(&fast, got, low)
		for i, value := range got {
			if want := unfold(uint32(plain.unary()<<low | plain.read(low))); value != want && !plain.overrun() {
				t.Fatalf("number %d of %x with %d low bits is %d, want %d", i, data, low, value, want)
			}
		}
		if fast.overrun() != plain.overrun() || !plain.overrun() && fast.position != plain.position {
			t.Fatalf("%x with %d low bits ends at bit %d, want %d", data, low, fast.position, plain.position)
		}
	}
}

func TestAnyBytesAreDecodedOrRefused(t *testing.T) {
	var d Decoder
	for range 50000 {
		frame := Frame{Channels: 2, Depth: 1 + rand.IntN(32), ChannelCode: 1 + rand.IntN(15), Body: make([]byte, rand.IntN(300))}
		for i := range frame.Body {
			frame.Body[i] = byte(rand.Uint32() & rand.Uint32())
		}
		if size, err := d.Decode(make([]float32, 2+2*rand.IntN(40)), frame); err == nil && size > len(frame.Body) {
			t.Fatalf("%+v took %d bytes", frame, size)
		}
	}
}
