package parakeet_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/sound"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/quant"
)

func TestRandomWeightsGiveWhatTransformersDoes(t *testing.T) {
	if folder := os.Getenv("WHISPER_TEST_SAVE"); folder != "" {
		saveLittle(t, folder)
		return
	}
	clip := sound.Read(t, testenv.Sample(t, "hello.wav"))
	want := recorded(t, openTensors(t, testenv.Reference(t, "hello-parakeet.safetensors")), "hello.wav")
	for precision, tolerance := range map[cpu.Precision]float64{cpu.F32: 1e-4, cpu.Int8: 0.1} {
		options := parakeet.BatchOptions{Windows: 1, Samples: len(clip) + 5000}
		got := newRunner(t, onCPU(t, cpu.Options{Precision: precision}), littleTensors(), options).result(clip)
		if relative, _ := distance(t, got.frames, want.frames); !(relative <= tolerance) {
			t.Errorf("%s: the encoder is off by %.1e", precision, relative)
		}
		if precision == cpu.F32 && !slices.EqualFunc(got.tokens, want.tokens, alike) {
			t.Errorf("the tokens are\n%v, not\n%v", got.tokens, want.tokens)
		}
	}
}

func alike(a, b backend.Token) bool {
	off := math.Abs(float64(a.LogProb - b.LogProb))
	a.LogProb = b.LogProb
	return a == b && off < 1e-3
}

// saveLittle writes the checkpoint that the reference is recorded from.
func saveLittle(t *testing.T, folder string) {
	views := map[string]safetensors.TensorView{}
	for name, tensor := range littleTensors() {
		var shape []uint64
		for _, size := range tensor.Shape {
			shape = append(shape, uint64(size))
		}
		view, err := safetensors.NewTensorView(safetensors.F32, shape, tensor.Convert(quant.F32).Data)
		check(t, err)
		views[name] = view
	}
	weights, err := safetensors.Serialize(views, map[string]string{"format": "pt"})
	check(t, err)
	check(t, os.WriteFile(filepath.Join(folder, "model.safetensors"), weights, 0o600))
	s := little
	heads := s.Width / backend.WideHeadSize
	check(t, os.WriteFile(filepath.Join(folder, "config.json"), fmt.Appendf(nil, `{
		"model_type": "parakeet_tdt", "vocab_size": %d, "blank_token_id": %d, "decoder_hidden_size": %d, "num_decoder_layers": %d,
		"encoder_config": {
			"model_type": "parakeet_encoder", "num_mel_bins": 128, "scale_input": false, "attention_bias": false, "convolution_bias": false,
			"subsampling_conv_channels": %d, "hidden_size": %d, "intermediate_size": %d, "num_hidden_layers": %d,
			"num_attention_heads": %d, "num_key_value_heads": %d
		}
	}`, s.Tokens, s.Tokens-1, s.SearchWidth, s.SearchLayers, s.Channels, s.Width, s.Hidden, s.Layers, heads, heads), 0o600))
}
