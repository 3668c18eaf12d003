//go:build transformers

package parakeet_test

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/testenv/sound"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/quant"
)

// TestMatchesTransformers runs real weights on real speech. docs/internals/parakeet.md lists its settings.
func TestMatchesTransformers(t *testing.T) {
	tensors := parakeet.Tensors{}
	for _, named := range openTensors(t, filepath.Join(os.Getenv("WHISPER_TEST_CHECKPOINTS"), "model.safetensors")).Tensors() {
		tensor := quant.Tensor{Data: named.TensorView.Data()}
		for _, size := range named.TensorView.Shape() {
			tensor.Shape = append(tensor.Shape, int(size))
		}
		tensors[named.Name] = tensor
	}
	precision := cpu.Precision(cmp.Or(os.Getenv("WHISPER_TEST_PRECISION"), "f32"))
	device := onCPU(t, cpu.Options{Precision: precision, Level: os.Getenv("WHISPER_TEST_KERNELS")})
	r := newRunner(t, device, tensors, parakeet.BatchOptions{Windows: 1, Samples: 40 * audio.SampleRate})

	expected := openTensors(t, os.Getenv("WHISPER_TEST_EXPECTED"))
	var clips, tokens, sameText, sameTimes int
	var sum, worst, greatest, drift float64
	for _, name := range slices.Sorted(slices.Values(expected.Names())) {
		clip, ok := strings.CutSuffix(name, ".frames")
		if !ok {
			continue
		}
		got, want := r.result(sound.Read(t, filepath.Join(os.Getenv("WHISPER_TEST_SPEECH"), clip))), recorded(t, expected, clip)
		relative, difference := distance(t, got.frames, want.frames)
		clips, sum, worst, greatest = clips+1, sum+relative, max(worst, relative), max(greatest, difference)
		if slices.Equal(ids(got.tokens), ids(want.tokens)) {
			sameText++
			for i, token := range got.tokens {
				tokens, drift = tokens+1, drift+math.Abs(float64(token.LogProb-want.tokens[i].LogProb))
			}
		} else {
			t.Logf("%s has the tokens %v, not %v", clip, ids(got.tokens), ids(want.tokens))
		}
		if slices.EqualFunc(got.tokens, want.tokens, alike) {
			sameTimes++
		}
	}
	t.Logf("the encoder's relative error is %.1e on average and %.1e at worst, and no value is off by more than %.1e", sum/float64(clips), worst, greatest)
	t.Logf("of %d clips, %d have the same tokens, and %d their times and probabilities too", clips, sameText, sameTimes)
	t.Logf("those tokens' log-probabilities are off by %.1e on average", drift/float64(tokens))
	tolerance, share := 1e-3, 0.95
	if precision == cpu.Int8 {
		tolerance, share = 0.1, 0.8
	}
	if !(sum/float64(clips) <= tolerance) || float64(sameText) < share*float64(clips) {
		t.Errorf("that is not within %g, with the same tokens on %g of the clips", tolerance, share)
	}
}

func ids(tokens []backend.Token) (all []int32) {
	for _, token := range tokens {
		all = append(all, token.ID)
	}
	return all
}
