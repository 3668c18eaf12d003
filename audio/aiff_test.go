package audio

import (
	"bytes"
	"slices"
	"testing"
)

func TestAIFFEncodings(t *testing.T) {
	for _, codec := range []string{"s8", "u8", "s16be", "s16le", "s24be", "s32be", "f32be", "f64be", "alaw", "mulaw"} {
		t.Run(codec, func(t *testing.T) {
			file := encode(t, noise(1001), "-c:a pcm_"+codec+" -metadata title=odd -write_id3v2 1 -f aiff")
			wantSamples(t, withoutFFmpeg(t, file, ""), ffmpegTimeline(t, file), 1e-7)
		})
	}
}

func TestAIFFLayouts(t *testing.T) {
	sound := sweep(SampleRate, 1)
	file := encode(t, sound, "-f aiff")
	at := bytes.Index(file, []byte("SSND"))
	wantSamples(t, withoutFFmpeg(t, slices.Concat(file[:riffHeaderBytes], file[at:], file[riffHeaderBytes:at]), ""), sound, 0)
	wantSamples(t, withoutFFmpeg(t, ffmpeg(t, file, "-i", "-", "-f", "aiff", "-"), ""), sound, 0) // a pipe gets no sizes
	wantSamples(t, withoutFFmpeg(t, file[:len(file)-201], "cut off"), sound[:len(sound)-101], 0)
	wantSamples(t, withoutFFmpeg(t, slices.Concat(file, []byte("(c) \x00\x00\x04\x00"), junk(1024)), ""), sound, 0)
	_, _, err := decodeAll(t, bytes.NewReader(file[:len(file)-2*len(sound)]), Options{})
	wantError(t, err, "cut off before its first sample")
}
