package model_test

import (
	"fmt"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/sound"
)

// TestMatchesReference compares every stage with openai/whisper's own, at f32 on real weights.
func TestMatchesReference(t *testing.T) {
	for _, size := range []string{"tiny", "base"} {
		t.Run(size, func(t *testing.T) { matchReference(t, size) })
	}
}

func matchReference(t *testing.T, size string) {
	const tolerance = 1e-4
	results := readResults(t, testenv.Reference(t, "hello-"+size+".safetensors"))
	mel := result[float32](t, readResults(t, testenv.Reference(t, "hello-mel.safetensors")), "mel80")
	samples := sound.Read(t, testenv.Sample(t, "hello.wav"))
	tokens := result[int32](t, results, "tokens")
	device, err := cpu.New(cpu.Options{Threads: 1, Precision: cpu.F32})
	check(t, err)
	r := newRunner(t, device, testenv.Model(t, size))
	shape := r.Shape()

	stages := 0
	r.Observe(func(name string, layer int, buffer backend.Buffer) {
		stage := name
		if name == "encoder" || name == "decoder" {
			stage = fmt.Sprint(name, ".", layer)
		}
		switch name {
		case "logits":
			return
		case "mel": // the reference keeps every fifth frame of the recording
			compare(t, stage, everyNth(r.download(buffer, len(samples)/backend.FrameHop*shape.Bands), shape.Bands, 5), mel, tolerance)
		case "decoder":
			compare(t, stage, r.download(buffer, len(tokens)*shape.Width), result[float32](t, results, stage), tolerance)
		default: // and of the encoder's rows, every hundredth and the last
			rows := r.download(buffer, shape.AudioPositions*shape.Width)
			kept := append(everyNth(rows, shape.Width, 100), rows[len(rows)-shape.Width:]...)
			compare(t, stage, kept, result[float32](t, results, stage), tolerance)
		}
		stages++
	})
	r.encode(samples)
	for _, perPass := range []int{len(tokens), 1} {
		logits := r.logits(tokens, perPass)
		// It keeps the even tokens' logits at the first position, and the odd ones' at the last.
		compare(t, "logits.first", everyNth(logits[:shape.Vocabulary], 1, 2), result[float32](t, results, "logits.first"), tolerance)
		compare(t, "logits.last", everyNth(logits[len(logits)-shape.Vocabulary+1:], 1, 2), result[float32](t, results, "logits.last"), tolerance)
		r.Observe(nil)
	}
	if want := 3 + shape.EncoderLayers + shape.DecoderLayers; stages != want {
		t.Errorf("compared %d stages, want %d", stages, want)
	}
}

func everyNth(values []float32, width, n int) (kept []float32) {
	for start := 0; start < len(values); start += n * width {
		kept = append(kept, values[start:start+width]...)
	}
	return kept
}
