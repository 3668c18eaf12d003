package models

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
)

// The files of an adapter that PEFT saved.
const (
	adapterConfigFile  = "adapter_config.json"
	adapterWeightsFile = "adapter_model.safetensors"
	adapterTorchFile   = "adapter_model.bin"
)

// adapter is a LoRA adapter's folder, and the part of its config that is read.
type adapter struct {
	dir string

	Type       string             `json:"peft_type"`
	Base       string             `json:"base_model_name_or_path"`
	Revision   string             `json:"revision"`
	Alpha      float64            `json:"lora_alpha"`
	Alphas     map[string]float64 `json:"alpha_pattern"`
	Stabilized bool               `json:"use_rslora"`
	Decomposed bool               `json:"use_dora"`
	Start      any                `json:"init_lora_weights"`
}

// unmergeable are the settings of LoRA that make it more than a sum of matrices, or another sum.
var unmergeable = []string{"fan_in_fan_out", "layer_replication", "alora_invocation_tokens", "arrow_config", "use_qalora", "use_bdlora", "target_parameters"}

// isAdapter reports whether a folder holds an adapter, and no model that it was merged into.
func isAdapter(dir string) bool {
	_, err := hub.Find(dir)
	return err != nil && exists(filepath.Join(dir, adapterConfigFile))
}

func readAdapter(dir string) (*adapter, error) {
	path := filepath.Join(dir, adapterConfigFile)
	if !exists(path) {
		return nil, fmt.Errorf("%w: the adapter %s is not a folder with %s", ErrUnknown, dir, adapterConfigFile)
	}
	a := &adapter{dir: dir, Alpha: 8}
	if err := a.readConfig(path); err != nil {
		return nil, fmt.Errorf("adapter %s: %w", dir, err)
	}
	return a, nil
}

func (a *adapter) readConfig(path string) error {
	var settings map[string]any
	if err := hub.ReadJSON(path, a); err != nil {
		return err
	}
	if err := hub.ReadJSON(path, &settings); err != nil {
		return err
	}
	if a.Type != "LORA" {
		return fmt.Errorf("it is of the type %.40q, and only LORA is read: merge it with PEFT", a.Type)
	}
	for _, name := range unmergeable {
		if !slices.Contains([]string{"<nil>", "false", "[]", "map[]"}, fmt.Sprint(settings[name])) {
			return fmt.Errorf("it sets %s, which is not read: merge it with PEFT", name)
		}
	}
	// Other ways to start an adapter, such as PiSSA, change the base's weights too.
	if start, ok := a.Start.(string); ok && !slices.Contains([]string{"gaussian", "eva", "orthogonal"}, start) {
		return fmt.Errorf("it was started with %.40q, which changes its base: merge it with PEFT", start)
	}
	return nil
}

// base returns where the model is that the adapter goes on: the one that is named, or else its own.
func (a *adapter) base(h home, name string) (location, error) {
	if name != "" {
		at, err := h.locate(name)
		named, listed := Lookup(name)
		if own, known := Lookup(a.Base); err == nil && listed && known && own.Name != named.Name {
			err = fmt.Errorf("%w: the adapter %s was trained on %s, not on %s", ErrUnknown, a.dir, own.Name, named.Name)
		}
		return at, err
	}
	const advice = "give that model as -m and the folder as --adapter, or put its path in " + adapterConfigFile
	at, err := h.locate(a.Base)
	switch {
	case err != nil || at.repository == "" && !exists(at.path):
		return at, fmt.Errorf("%w: the adapter %s was trained on %q, which is not here: %s", ErrUnknown, a.dir, a.Base, advice)
	case a.Revision != "" && a.Revision != "main":
		return at, fmt.Errorf("%w: the adapter %s was trained on revision %q of %s: %s", ErrUnknown, a.dir, a.Revision, a.Base, advice)
	}
	return at, nil
}

// adapt merges an adapter into the weights. The result has a name, a fingerprint and packs of its own.
func (c *Checkpoint) adapt(a *adapter) error {
	if c.IsParakeet() {
		return errors.New("only a Whisper model takes an adapter")
	}
	path, parse := filepath.Join(a.dir, adapterWeightsFile), parseSafetensors
	if torch := filepath.Join(a.dir, adapterTorchFile); !exists(path) && exists(torch) {
		path, parse = torch, parseTorchWeights
	}
	data, err := c.mapWeights(path)
	if errors.Is(err, os.ErrNotExist) {
		return errors.New("it has no " + adapterWeightsFile)
	} else if err != nil {
		return err
	}
	saved, err := parse(data)
	if err != nil {
		return fmt.Errorf("%s %w", filepath.Base(path), err)
	}
	if err := a.mergeInto(c.Tensors, saved); err != nil {
		return err
	}
	dir, err := filepath.Abs(a.dir)
	fmt.Fprintln(c.identity, a.Alpha, a.Alphas, a.Stabilized, a.Decomposed)
	c.Name, c.source, c.Padding = c.Name+"+"+filepath.Base(dir), c.source+"+"+dir, model.Padding{}
	c.Fingerprint, c.base = shortHash(c.identity.Sum(nil)), ""
	return err
}

// scale returns the factor of a module's product. As in PEFT, the first pattern that ends its name gives its alpha.
func (a *adapter) scale(module string, rank int) (float32, error) {
	alpha := a.Alpha
	for _, pattern := range slices.Sorted(maps.Keys(a.Alphas)) {
		matched, err := regexp.MatchString(`^(.*\.)?(`+pattern+`)$`, module)
		if err != nil {
			return 0, fmt.Errorf("its alpha_pattern %.80q is not read", pattern)
		}
		if matched {
			alpha = a.Alphas[pattern]
			break
		}
	}
	if a.Stabilized {
		return float32(alpha / math.Sqrt(float64(rank))), nil
	}
	return float32(alpha / float64(rank)), nil
}
