package voice

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/sound"
)

// conversation is the window of tools/make_voice_reference.py: the sample, and a lower voice that cuts in.
func conversation(t testing.TB) []float32 {
	samples, window := sound.Read(t, testenv.Sample(t, "hello.wav")), make([]float32, WindowSamples)
	copy(window, samples)
	for i := range min(len(samples)*3/2, WindowSamples-2*audio.SampleRate) {
		window[2*audio.SampleRate+i] += samples[i*2/3]
	}
	return window
}

// compareWithOnnxruntime fails the test if a value is further than the tolerance from the reference's.
func compareWithOnnxruntime(t *testing.T, name string, got []float32, tolerance float64) {
	t.Helper()
	data, err := os.ReadFile(testenv.Reference(t, "hello-voice.safetensors"))
	check(t, err)
	reference, err := safetensors.Deserialize(data)
	check(t, err)
	view, _ := reference.Tensor(name)
	want := make([]float32, len(got))
	if size, err := binary.Decode(view.Data(), binary.LittleEndian, want); err != nil || size != len(view.Data()) {
		t.Fatalf("%s has %d values, and the reference %d", name, len(got), len(view.Data())/4)
	}
	var worst float64
	for i := range want {
		worst = max(worst, math.Abs(float64(got[i]-want[i])))
	}
	if t.Logf("%s: greatest difference %.2g", name, worst); !(worst < tolerance) {
		t.Fail()
	}
}

func flat(frames [][classes]float32) (values []float32) {
	for _, frame := range frames {
		values = append(values, frame[:]...)
	}
	return values
}

func TestExactMatchesOnnxruntime(t *testing.T) {
	window := conversation(t)
	bands := audio.Fbank(window)[50*fbankBands:]
	for _, level := range cpu.Levels() {
		t.Run(level, func(t *testing.T) {
			segmenter, printer := load(t, must(OnCPU(level, true)))
			compareWithOnnxruntime(t, "classes", flat(segmenter.Classes([][]float32{window})[0]), 2e-4)
			for _, frames := range []int{12, 201, 31, 948, 200, 333} {
				if level != "go" || frames <= 201 { // which is slow
					voice := printer.Print(bands[:frames*fbankBands])
					compareWithOnnxruntime(t, fmt.Sprint("print.", frames), voice[:], 2e-4)
				}
			}
		})
	}
}
