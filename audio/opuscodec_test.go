package audio

import (
	"testing"

	"github.com/pion/opus"
)

func opusPackets(t *testing.T, options string) (packets [][]byte) {
	file := encode(t, sweep(SampleRate, 6), options+" -f opus")
	var joiner oggPackets
	for page, ok := parseOggPage(peekInto(file), 0); ok; page, ok = parseOggPage(peekInto(file), 0) {
		packets, file = append(packets, joiner.add(page, opusMaxPacketBytes)...), file[page.size:]
	}
	return packets[2:]
}

func TestTheOpusLibraryTakesOverWithoutASeam(t *testing.T) {
	packets := opusPackets(t, "-ar 48000 -application lowdelay")[:270]
	packets = append(packets, opusPackets(t, "-b:a 12k -application voip")[270:280]...)
	packets = append(packets, packets[200:210]...)
	library, err := opus.NewDecoderWithOutput(SampleRate, 1)
	if err != nil {
		t.Fatal(err)
	}
	decode := newOpusCodec(1, 1)
	for _, data := range packets {
		got, want := make([]float32, opusFrames(data)), make([]float32, opusFrames(data))
		if _, err := library.DecodeToFloat32(data, want); err != nil || decode(got, data) != nil {
			t.Fatalf("%x is refused", data)
		}
		wantSamples(t, got, want, 1e-3)
	}
}
