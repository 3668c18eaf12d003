// Package dialogue makes a talk between two voices out of the samples. Anna has their own
// voice, and Ben has that voice played slower, and so lower.
package dialogue

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"

	pcm "github.com/go-audio/audio"
	"github.com/go-audio/wav"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/sound"
	"github.com/whisper/whisper/transcript"
)

// Dialogue is 43 s in which Anna, Ben, Anna and Ben speak.
type Dialogue struct {
	Talk  []float32
	Turns []transcript.Turn
	// Anna and Ben are other speech of theirs.
	Anna, Ben []float32
}

// New makes the dialogue.
func New(t testing.TB) Dialogue {
	t.Helper()
	lower := func(samples []float32) []float32 {
		data, err := binary.Append(nil, binary.LittleEndian, samples)
		check(t, err)
		return sound.Decode(t, data, audio.Options{Raw: "f32le", Rate: audio.SampleRate * 3 / 4})
	}
	garden, hello := sound.Read(t, testenv.Sample(t, "garden.mp3")), sound.Read(t, testenv.Sample(t, "hello.wav"))
	d := Dialogue{Anna: hello, Ben: lower(hello)}
	for _, line := range []transcript.Turn{
		{Start: 0, End: 8.03, Speaker: "Anna"}, {Start: 8.03, End: 18.62, Speaker: "Ben"},
		{Start: 18.62, End: 27.79, Speaker: "Anna"}, {Start: 31, End: 39.8, Speaker: "Ben"},
	} {
		said := garden[int(line.Start*audio.SampleRate):int(line.End*audio.SampleRate)]
		if line.Speaker == "Ben" {
			said = lower(said)
		}
		line.Start = float64(len(d.Talk)) / audio.SampleRate
		d.Talk = append(d.Talk, said...)
		line.End = float64(len(d.Talk)) / audio.SampleRate
		d.Turns = append(d.Turns, line)
	}
	return d
}

// Folder writes talk.wav, anna.wav and ben.wav, and quiet.wav, which is 3 s of silence.
func (d Dialogue) Folder(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, samples := range map[string][]float32{"talk": d.Talk, "anna": d.Anna, "ben": d.Ben, "quiet": make([]float32, 3*audio.SampleRate)} {
		buffer := &pcm.IntBuffer{Format: &pcm.Format{NumChannels: 1, SampleRate: audio.SampleRate}}
		for _, sample := range samples {
			buffer.Data = append(buffer.Data, int(32767*max(-1, min(sample, 1))))
		}
		file, err := os.Create(filepath.Join(dir, name+".wav"))
		check(t, err)
		encoder := wav.NewEncoder(file, audio.SampleRate, 16, 1, 1)
		check(t, errors.Join(encoder.Write(buffer), encoder.Close(), file.Close()))
	}
	return dir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
