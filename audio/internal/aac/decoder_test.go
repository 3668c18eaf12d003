package aac

import (
	"bytes"
	"errors"
	"os/exec"
	"testing"

	"github.com/whisper/whisper/audio/internal/media"
	"github.com/whisper/whisper/internal/testenv"
)

func TestConfigsThatAreLeftToFFmpeg(t *testing.T) {
	for config, want := range map[string]error{
		"\x12\x12":             nil,
		"\x12\x10":             nil,
		"\x12\x10\x56\xe5\x00": nil, // says that there is no band replication
		"\x13\x90\x56\xe5\xa0": errHighEfficiency,
		"\x2b\x92\x08\x00":     errHighEfficiency,
		"\xeb\x8a\x08\x00":     errHighEfficiency,
		"\x0a\x10":             media.UnsupportedError("AAC of object type 1"),
		"\x12\x14":             media.UnsupportedError("AAC with frames of 960"),
		"\x12\x00":             media.UnsupportedError("AAC in an unusual layout of channels"),
	} {
		if _, err := ParseConfig([]byte(config)); !errors.Is(err, want) {
			t.Errorf("%x: got %v, want %v", config, err, want)
		}
	}
}

// FuzzDecoder has no recover between it and the decoder, as package audio's targets do.
func FuzzDecoder(f *testing.F) {
	for channels, name := range []string{"mono", "stereo", "3.0"} {
		stream, err := exec.Command(testenv.Program(f, "ffmpeg"), "-i", testenv.Sample(f, "hello.wav"), "-ss", "0.5", "-t", "0.2",
			"-af", "aformat=channel_layouts="+name, "-b:a", "24k", "-f", "adts", "-").Output()
		if err != nil {
			f.Fatal(err)
		}
		for _, frame := range bytes.Split(stream, []byte("\xff\xf1"))[1:] {
			f.Add([]byte{0x14, byte(channels+1) << 3}, frame[min(5, len(frame)):])
		}
	}
	f.Add([]byte{0x14, 3 << 3}, []byte{endElement << 5}) // none of three channels
	f.Fuzz(func(t *testing.T, setup, packet []byte) {
		config, err := ParseConfig(setup)
		if err != nil {
			return
		}
		d, samples := NewDecoder(config), make([]float32, Frames*config.Channels)
		if first, again := d.Decode(samples, packet), d.Decode(samples, packet); !errors.Is(first, again) {
			t.Errorf("one packet gave %v and then %v", first, again)
		}
	})
}
