package audio

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestWAVAsItIsReallySaved(t *testing.T) {
	sound := sweep(SampleRate, 1)
	format, data, tags := formatChunk(1, SampleRate, 1, 16), chunk("data", int16Bytes(sound)), chunk("LIST", make([]byte, 901))
	sized := func(size uint32) []byte {
		return slices.Concat(binary.LittleEndian.AppendUint32([]byte("data"), size), data[8:])
	}
	sizes64, _ := binary.Append(nil, binary.LittleEndian, []uint64{0, uint64(2 * len(sound)), 0})
	for name, test := range map[string]struct {
		file    []byte
		want    []float32
		warning string
	}{
		"chunks around":    {riff(chunk("JUNK", make([]byte, 3)), format, tags, data, tags), sound, ""},
		"no pad byte":      {riff(chunk("JUNK", make([]byte, 3))[:11], format, data), sound, ""},
		"size zero":        {riff(format, sized(0)), sound, ""},
		"ffmpeg's pipe":    {riff(format, sized(math.MaxUint32)), sound, ""},
		"sox's pipe":       {riff(format, sized(0x7ffff000)), sound, ""},
		"size too small":   {riff(format, sized(1001)), sound, "the audio goes on"},
		"size too large":   {riff(format, sized(50000)), sound, "at 1s, the file is cut off"},
		"empty, with tags": {riff(format, chunk("data", nil), tags), nil, ""},
		"ID3 around":       {slices.Concat(id3Tag(700), riff(format, data), id3Tag(700)), sound, ""},
		"two joined":       {slices.Concat(riff(format, data, tags), riff(format, data)), slices.Concat(sound, sound), ""},
		"RF64":             {append([]byte("RF64"), riff(chunk("ds64", sizes64), format, sized(math.MaxUint32), tags)[4:]...), sound, ""},
		"not numbers": {
			riff(formatChunk(3, SampleRate, 1, 32), chunk("data", floatBytes([]float32{2, float32(math.NaN()), 1e30}))),
			[]float32{2, 0, 0}, "not numbers",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, source := range []io.Reader{bytes.NewReader(test.file), trickle(test.file)} {
				got, warnings, err := decodeAll(t, source, Options{})
				if err != nil || !slices.Equal(got, test.want) {
					t.Errorf("got %d samples and %v, want %d of the original", len(got), err, len(test.want))
				}
				wantWarning(t, warnings, test.warning)
			}
		})
	}
}

func TestAFileAfterAWAVOfUnknownLength(t *testing.T) {
	// The samples start like marks, and the last frame is not whole.
	samples := append(int16Bytes(beep(6)), "RIFF....WAV.ID3\x03\x00fLaC"...)
	for _, format := range []string{"-ar 44100 -f wav", "-f flac", "-f mp3", "-f opus", "-f ipod"} {
		next := encode(t, beep(3), format)
		for size, warning := range map[uint32]string{0: "", math.MaxUint32: "", 0x7ffff000: "", 1000: "the audio goes on"} {
			first := riff(formatChunk(1, SampleRate, 1, 16), binary.LittleEndian.AppendUint32([]byte("data"), size))
			file := slices.Concat(first, samples, next)
			want, _ := mustDecode(t, slices.Concat(first, samples), Options{})
			second, _ := mustDecode(t, next, Options{})
			got, warnings := fromFileAndPipe(t, file)
			if wantWarning(t, warnings, warning); len(want) != len(samples)/2 || len(got) != len(want)+len(second) {
				t.Fatalf("%s after a size of %d: got %d samples, want %d and %d", format, size, len(got), len(want), len(second))
			}
			wantSoundAt(t, got[:6*SampleRate], 1)
			late, _ := mustDecode(t, file, Options{Start: 6500 * time.Millisecond})
			wantSoundAt(t, late, 0.5)
		}
	}
}

func TestTheSearchForAJoinedFileHoldsNoSamplesBack(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second) // only a failure waits
	defer cancel()
	stalled, _ := io.Pipe()
	start := append(riff(formatChunk(1, SampleRate, 1, 16), []byte("data\xff\xff\xff\xff")), int16Bytes(sweep(SampleRate, 1)[:100])...)
	reader, err := Open(ctx, io.MultiReader(bytes.NewReader(start), stalled), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if n, err := reader.Read(make([]float32, SampleRate)); n != 100 || err != nil {
		t.Errorf("got %d samples and %v, want the 100 that have come", n, err)
	}
}

func id3Tag(size int) []byte {
	return append([]byte{'I', 'D', '3', 3, 0, 0, 0, 0, byte(size >> 7), byte(size & 0x7f)}, bytes.Repeat([]byte{0xff}, size)...)
}

func TestEveryG711CodeIsFFmpegs(t *testing.T) {
	codes := make([]byte, 256)
	for i := range codes {
		codes[i] = byte(i)
	}
	for _, tag := range []int{6, 7} {
		file, path := riff(formatChunk(tag, SampleRate, 1, 8), chunk("data", codes)), filepath.Join(t.TempDir(), "codes.wav")
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, _ := mustDecode(t, file, Options{}); !slices.Equal(got, ffmpegSamples(t, path)) {
			t.Errorf("format %d: got %v", tag, got)
		}
	}
}

func TestUnusualIntegerLayouts(t *testing.T) {
	lowAligned := formatChunk(1, SampleRate, 1, 24)
	lowAligned[8+12] = 4
	for name, file := range map[string][]byte{
		"24 bits at the low end of 4 bytes": riff(lowAligned, chunk("data", []byte{0, 0, 0x40, 0, 0, 0, 0xe0, 0xff})),
		"40 bits":                           riff(formatChunk(1, SampleRate, 1, 40), chunk("data", []byte{0, 0, 0, 0, 0x40, 0, 0, 0, 0, 0xe0})),
		"big-endian": []byte("RIFX\x00\x00\x00\x28WAVEfmt \x00\x00\x00\x10\x00\x01\x00\x01\x00\x00\x3e\x80\x00\x00\x7d\x00\x00\x02\x00\x10" +
			"data\x00\x00\x00\x04\x40\x00\xe0\x00"),
	} {
		if got, _ := mustDecode(t, file, Options{}); !slices.Equal(got, []float32{0.5, -0.25}) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
