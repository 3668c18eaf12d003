package models

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

const adapted = "base_model.model.model.decoder.layers.1.encoder_attn.q_proj"

// smallAdapter adds scale * 4 * (row + 1) / 64 to each weight of one matrix.
func smallAdapter(t *testing.T, settings string, more model.Tensors) string {
	t.Helper()
	var up []float32
	for row := range 64 {
		up = append(up, slices.Repeat([]float32{float32(row+1) / 64}, 4)...)
	}
	tensors := model.Tensors{
		adapted + ".lora_A.weight": quant.FromFloat32(slices.Repeat([]float32{1}, 4*64), 4, 64),
		adapted + ".lora_B.weight": quant.FromFloat32(up, 64, 4),
	}
	maps.Copy(tensors, more)
	config := `{"peft_type":"LORA","lora_alpha":2,"base_model_name_or_path":"example/speech","layer_replication":null` + settings + "}"
	return writeFolder(t, files{adapterConfigFile: []byte(config), adapterWeightsFile: serialize(tensors)})
}

func TestAdaptersAreMerged(t *testing.T) {
	startHub(t)
	const name = "decoder.blocks.1.cross_attn.query.weight"
	base := mustOpen(t, "example/speech")
	bias := quant.FromFloat32(slices.Repeat([]float32{3}, 64), 64)
	fingerprints := map[string]bool{base.Fingerprint: true}
	dir := smallAdapter(t, "", model.Tensors{adapted + ".base_layer.bias": bias})
	for settings, scale := range map[string]float32{
		"": 0.5, `,"use_rslora":true`: 1, `,"alpha_pattern":{"attn.q_proj":16,"encoder_attn.q_proj":8}`: 2,
	} {
		write(t, filepath.Join(dir, adapterConfigFile), []byte(`{"peft_type":"LORA","lora_alpha":2,"base_model_name_or_path":"example/speech"`+settings+"}"))
		want, values := maps.Clone(smallTensors()), smallTensors()[name].Float32s()
		for i := range values {
			values[i] += scale * 4 * float32(i/64+1) / 64
		}
		want[name], want["decoder.blocks.1.cross_attn.query.bias"] = quant.FromFloat32(values, 64, 64), bias
		c := mustOpen(t, dir)
		if got := distance(c.Tensors, want); got > 1e-3 || c.Name != "example/speech+"+filepath.Base(dir) {
			t.Errorf("with %q, %s is off by %v", settings, c.Name, got)
		}
		// Packs of the base would otherwise be read, or be pruned as outdated.
		if fingerprints[c.Fingerprint] || packPrefix(c.source) == packPrefix(base.source) {
			t.Errorf("with %q, it passes for other weights", settings)
		}
		fingerprints[c.Fingerprint] = true
		named := must(Open(t.Context(), "example/speech", Options{Adapter: dir}))
		if must(0, named.Close()); named.Fingerprint != c.Fingerprint {
			t.Error("naming the base changes the fingerprint")
		}
	}
	decomposed := mustOpen(t, smallAdapter(t, `,"use_dora":true`, model.Tensors{adapted + ".lora_magnitude_vector": bias}))
	for row := range slices.Chunk(decomposed.Tensors[name].Float32s(), 64) {
		var length float64
		for _, v := range row {
			length = math.Hypot(length, float64(v))
		}
		if math.Abs(length-3) > 1e-2 {
			t.Fatalf("with DoRA, a row has the length %v", length)
		}
	}
}

func TestWrittenAdaptersOpen(t *testing.T) {
	startHub(t)
	base, dir := mustOpen(t, "example/speech"), t.TempDir()
	filled := func(value float32, rows, columns int) quant.Tensor {
		return quant.FromFloat32(slices.Repeat([]float32{value}, rows*columns), rows, columns)
	}
	want, layers := maps.Clone(smallTensors()), map[string]LowRank{}
	for i, name := range []string{"encoder.blocks.0.attn.out", "decoder.blocks.1.cross_attn.key", "decoder.blocks.0.mlp.2"} {
		weights := want[name+".weight"]
		layers[name] = LowRank{Down: filled(0.125, 8, weights.Shape[1]), Up: filled(float32(i+1), weights.Shape[0], 8)}
		values := weights.Float32s()
		for j := range values {
			values[j] += float32(i + 1)
		}
		want[name+".weight"] = quant.FromFloat32(values, weights.Shape...)
	}
	must(0, base.WriteAdapter(dir, layers))
	tuned := mustOpen(t, dir)
	if got := distance(tuned.Tensors, want); got > 2e-3 {
		t.Errorf("the weights are off by %v", got)
	}
	wantError(t, tuned.WriteAdapter(t.TempDir(), layers), "has no adapter yet")
	wantError(t, base.WriteAdapter(t.TempDir(), map[string]LowRank{"decoder.blocks.0.mlp.0": layers["decoder.blocks.0.mlp.2"]}), "do not fit")
}

func TestBadAdapters(t *testing.T) {
	startHub(t)
	for cause, settings := range map[string]string{
		"only LORA": `,"peft_type":"ADALORA"`, "changes its base": `,"init_lora_weights":"pissa"`, "layer_replication": `,"layer_replication":[[0,1]]`,
		"is incomplete": `,"use_dora":true`, "revision": `,"revision":"v2"`, "which is not here": `,"base_model_name_or_path":"./gone/base"`,
	} {
		refused(t, smallAdapter(t, settings, nil), cause)
	}
	for cause, more := range map[string]model.Tensors{
		"for another model": {adapted + ".lora_A.weight": twoByTwo()["w"]},
		"has no place":      {adapted + ".lora_E": twoByTwo()["w"]},
		"not in the model":  {"base_model.model.model.decoder.layers.9.fc1.lora_A.weight": twoByTwo()["w"]},
		"tokens' matrix":    {"base_model.model.proj_out.weight": twoByTwo()["w"]},
		"not finite":        {adapted + ".lora_A.weight": quant.FromFloat32(slices.Repeat([]float32{float32(math.NaN())}, 4*64), 4, 64)},
	} {
		refused(t, smallAdapter(t, "", more), cause)
	}
	_, err := Open(t.Context(), "large-v3", Options{Adapter: smallAdapter(t, fmt.Sprintf(",%q:%q", "base_model_name_or_path", "openai/whisper-large-v2"), nil)})
	wantError(t, err, "trained on large-v2, not on large-v3")
}
