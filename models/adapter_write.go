package models

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/quant"
)

// LowRank is what an adapter adds to a matrix: Up times Down.
type LowRank struct{ Down, Up quant.Tensor }

// AdapterFiles returns the names of the files that WriteAdapter writes, in that order.
func AdapterFiles() []string { return []string{adapterWeightsFile, adapterConfigFile} }

// peftNames turns openai/whisper's names for a block's layers into transformers'.
var peftNames = strings.NewReplacer(
	".blocks.", ".layers.", ".attn", ".self_attn", ".cross_attn", ".encoder_attn",
	".query", ".q_proj", ".key", ".k_proj", ".value", ".v_proj", ".out", ".out_proj", ".mlp.0", ".fc1", ".mlp.2", ".fc2",
)

// Adapted reports whether an adapter is merged into the model, so that no other can name it as its base.
func (c *Checkpoint) Adapted() bool { return c.base == "" }

// baseName returns how an adapter's config names the model, so that it is found from any folder.
func (at location) baseName() string {
	switch {
	case at.imported:
		return at.name
	case at.repository != "":
		return at.repository
	}
	return at.path
}

// WriteAdapter writes a LoRA adapter for the model into a folder, as PEFT saves one. The layers go by
// the names of their weights without ".weight", and have one rank.
func (c *Checkpoint) WriteAdapter(dir string, layers map[string]LowRank) error {
	if c.Adapted() || len(layers) == 0 {
		return errors.New("an adapter needs layers, and a model that has no adapter yet")
	}
	rank, modules, views := 0, []string(nil), map[string]safetensors.TensorView{}
	for _, name := range slices.Sorted(maps.Keys(layers)) {
		layer, weights, module := layers[name], c.Tensors[name+".weight"], "model."+peftNames.Replace(name)
		if rank == 0 && len(layer.Down.Shape) > 0 {
			rank = layer.Down.Shape[0]
		}
		if len(weights.Shape) != 2 || !slices.Equal(layer.Down.Shape, []int{rank, weights.Shape[1]}) || !slices.Equal(layer.Up.Shape, []int{weights.Shape[0], rank}) {
			return fmt.Errorf("the matrices %v and %v do not fit the layer %s with a rank of %d", layer.Up.Shape, layer.Down.Shape, name, rank)
		}
		modules = append(modules, module)
		for part, matrix := range map[string]quant.Tensor{"A": layer.Down, "B": layer.Up} {
			view, err := safetensors.NewTensorView(safetensors.F32, []uint64{uint64(matrix.Shape[0]), uint64(matrix.Shape[1])}, matrix.Convert(quant.F32).Data)
			if err != nil {
				return err
			}
			views["base_model.model."+module+".lora_"+part+".weight"] = view
		}
	}
	write := func(name string, content func(*os.File) error) error {
		return disk.Replace(filepath.Join(dir, name), filepath.Join(dir, name+".partial"), 0o666, content)
	}
	if err := write(adapterWeightsFile, func(file *os.File) error {
		return safetensors.SerializeToWriter(views, map[string]string{"format": "pt"}, file)
	}); err != nil {
		return err
	}
	return write(adapterConfigFile, func(file *os.File) error {
		encoder := json.NewEncoder(file)
		encoder.SetIndent("", "  ")
		return encoder.Encode(map[string]any{
			"peft_type": "LORA", "base_model_name_or_path": c.base, "r": rank, "lora_alpha": rank, "target_modules": modules, "inference_mode": true,
		})
	})
}
