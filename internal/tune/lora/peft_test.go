//go:build transformers

package lora

import (
	"cmp"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/quant"
	"github.com/whisper/whisper/samples"
)

// TestMatchesPEFT compares a step of the model WHISPER_TEST_MODEL, by default tiny, with that of tools/peft_step.py. What that
// gives is kept in the folder WHISPER_TEST_CHECKPOINTS, where a later run finds it, and TestMatchesTransformers the adapter's logits.
func TestMatchesPEFT(t *testing.T) {
	checkpoint, err := models.Open(t.Context(), cmp.Or(os.Getenv("WHISPER_TEST_MODEL"), "tiny"), models.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, checkpoint.Close()) })
	n, _ := open(t, anyCard(), checkpoint.Tensors, Options{Rank: 8, Windows: 1, Roomy: true})
	state, example := disturb(t, n, 0.01), spokenExample(t, checkpoint)
	folder := filepath.Join(cmp.Or(os.Getenv("WHISPER_TEST_CHECKPOINTS"), t.TempDir()), "tuned")
	if _, err := os.Stat(filepath.Join(folder, "gradients.safetensors")); err != nil {
		check(t, os.MkdirAll(folder, 0o777))
		check(t, checkpoint.WriteAdapter(folder, n.Adapter(state)))
		writeStep(t, filepath.Join(folder, "step.safetensors"), example, checkpoint.Shape.Bands)
		tool := exec.CommandContext(t.Context(), "python3", filepath.Join(testenv.Root(t), "tools", "peft_step.py"), "compare", checkpoint.Path, folder)
		if output, err := tool.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	data, err := os.ReadFile(filepath.Join(folder, "gradients.safetensors"))
	check(t, err)
	saved, err := safetensors.Deserialize(data)
	check(t, err)
	expected := func(name string) []float32 {
		view, ok := saved.Tensor(name)
		if !ok {
			t.Fatalf("PEFT gave no %s", name)
		}
		return quant.Tensor{Type: quant.F32, Shape: []int{len(view.Data()) / 4}, Data: view.Data()}.Float32s()
	}

	encoded, err := n.Encode([][]byte{example.Mel})
	check(t, err)
	example.Encoded = encoded[0]
	loss, got := gradients(t, n, []Example{example})
	names := strings.NewReplacer(".blocks.", ".layers.", ".attn", ".self_attn", ".cross_attn", ".encoder_attn",
		".query", ".q_proj", ".key", ".k_proj", ".value", ".v_proj", ".out", ".out_proj", ".mlp.0", ".fc1", ".mlp.2", ".fc2")
	var want []float32
	worst := 0.0
	for _, d := range n.adapted {
		for _, part := range []string{"A", "B"} {
			own := expected("base_model.model.model." + names.Replace(d.name) + ".lora_" + part + ".default.weight")
			worst, want = max(worst, distance(got[len(want):], own)), append(want, own...)
		}
	}
	t.Logf("the loss is %.5f, and PEFT's %.5f; the gradients are off by %.1e, and the worst matrix by %.1e", loss, expected("loss")[0], distance(got, want), worst)
	if !(distance(got, want) < 1e-2 && math.Abs(loss/float64(expected("loss")[0])-1) < 1e-2) {
		t.Error("that is more than 1e-2")
	}
}

// spokenExample is the start of the sample, with tokens that are given, kept, or both.
func spokenExample(t *testing.T, checkpoint *models.Checkpoint) Example {
	source, err := audio.Open(t.Context(), strings.NewReader(samples.Ferry), audio.Options{})
	check(t, err)
	sound, mel := make([]float32, 17*audio.SampleRate), make([]float32, 2*checkpoint.Shape.AudioPositions*checkpoint.Shape.Bands)
	for done := 0; done < len(sound); {
		count, err := source.Read(sound[done:])
		check(t, err)
		done += count
	}
	check(t, source.Close())
	audio.NormalizeMel(mel, audio.LogMel(mel, sound, checkpoint.Shape.Bands))
	s, lines := checkpoint.Tokenizer.Special(), strings.Split(samples.FerryText, "\n")
	e := Example{Mel: Halves(mel), Tokens: []Token{{ID: s.Start}, {ID: s.FirstLanguage, Kept: 1}, {ID: s.Transcribe}, {ID: s.NoTimes}}}
	ids := checkpoint.Tokenizer.Encode(" " + lines[0] + " " + lines[1])
	for _, id := range append(ids[:min(len(ids), 60)], s.End) {
		e.Tokens = append(e.Tokens, Token{ID: id, Given: 1, Kept: 0.25})
	}
	return e
}

func writeStep(t *testing.T, path string, e Example, bands int) {
	columns := map[string][]float32{"mel": quant.Tensor{Type: quant.F16, Shape: []int{len(e.Mel) / 2}, Data: e.Mel}.Float32s()}
	for _, token := range e.Tokens {
		for name, value := range map[string]float32{"tokens": float32(token.ID), "given": token.Given, "kept": token.Kept} {
			columns[name] = append(columns[name], value)
		}
	}
	views := map[string]safetensors.TensorView{}
	for name, values := range columns {
		shape := []uint64{1, uint64(len(values))}
		if name == "mel" {
			shape = []uint64{1, uint64(len(values) / bands), uint64(bands)}
		}
		var err error
		views[name], err = safetensors.NewTensorView(safetensors.F32, shape, quant.FromFloat32(values, len(values)).Data)
		check(t, err)
	}
	data, err := safetensors.Serialize(views, nil)
	check(t, err)
	check(t, os.WriteFile(path, data, 0o600))
}
