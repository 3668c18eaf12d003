package models

import (
	"encoding/binary"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/quant"
)

func TestRealModelMatchesCatalog(t *testing.T) {
	dir := testenv.Model(t, "tiny")
	entry, _ := Lookup("tiny")
	for _, name := range []string{"tiny", "openai/whisper-tiny", dir, filepath.Join(dir, hub.WeightsFile)} {
		c := mustOpen(t, name)
		if c.Path != dir || c.Shape != entry.Shape || !slices.Equal(c.AlignmentHeads, entry.AlignmentHeads) {
			t.Errorf("%s is at %s, with the shape %+v and the heads %v", name, c.Path, c.Shape, c.AlignmentHeads)
		}
		if c.Language != "" || c.Translate {
			t.Errorf("%s has the language %q, and Translate %t", name, c.Language, c.Translate)
		}
		if got := c.Tokenizer.Decode([]int32{15947, 11, 1002, 0}); got != "Hello, world!" {
			t.Errorf("%s decodes %q", name, got)
		}
	}
}

// withTensors returns the small model's weights after a change.
func withTensors(change func(model.Tensors)) []byte {
	tensors := maps.Clone(smallTensors())
	change(tensors)
	return serialize(tensors)
}

func TestFolderVariants(t *testing.T) {
	only := func(prefix string) []byte {
		return withTensors(func(all model.Tensors) {
			maps.DeleteFunc(all, func(name string, _ quant.Tensor) bool { return !strings.HasPrefix(name, prefix) })
		})
	}
	for name, changes := range map[string]files{
		"plain":           {},
		"byte-order mark": {hub.ConfigFile: []byte("\uFEFF" + smallConfig)},
		"tokenizer.json":  {hub.VocabularyFile: nil, hub.TokenizerFile: fmt.Appendf(nil, `{"model":{"vocab":%s}}`, smallVocabulary())},
		"output stored":   {hub.WeightsFile: withTensors(func(all model.Tensors) { all["proj_out.weight"] = all[tokenEmbedding] })},
		"sharded": {
			hub.WeightsFile: nil, "a.safetensors": only("encoder"), "b.safetensors": only("decoder"),
			hub.IndexFile: []byte(`{"weight_map":{"x":"a.safetensors","y":"b.safetensors"}}`),
		},
	} {
		contents := smallFiles()
		maps.Copy(contents, changes)
		c := mustOpen(t, writeFolder(t, contents))
		if c.Shape != smallShape || !reflect.DeepEqual(c.Tensors, smallTensors()) || c.Tokenizer.Piece(300) != " 300" {
			t.Errorf("%s: the model differs", name)
		}
	}
}

func TestBadFolders(t *testing.T) {
	weights := smallWeights()
	config := func(old, replacement string) files {
		return files{hub.ConfigFile: []byte(strings.Replace(smallConfig, old, replacement, 1))}
	}
	tensors := func(change func(model.Tensors)) files { return files{hub.WeightsFile: withTensors(change)} }
	for cause, changes := range map[string]files{
		"it has no config.json":         {hub.ConfigFile: nil},
		"no vocab.json":                 {hub.VocabularyFile: nil},
		"vocab.json: the vocabulary is": {hub.VocabularyFile: smallVocabulary()[:1000]},
		"larger than the limit":         {hub.VocabularyFile: make([]byte, 17<<20)},
		"generation_config.json is":     {hub.GenerationFile: []byte("{")},
		"is not a PyTorch archive":      {hub.WeightsFile: nil, hub.TorchFile: []byte("PK")},
		"is a CTranslate2":              {hub.WeightsFile: nil, "model.bin": {}},
		"it has no b.safetensors":       {hub.WeightsFile: nil, hub.IndexFile: []byte(`{"weight_map":{"x":"b.safetensors"}}`)},
		"is empty":                      {hub.WeightsFile: {}},
		"Git LFS pointer":               {hub.WeightsFile: []byte("version https://git-lfs.github.com/spec/v1\n")},
		"cut off before its header":     {hub.WeightsFile: weights[:5]},
		"cut off inside its header":     {hub.WeightsFile: weights[:100]},
		"cut off: it has":               {hub.WeightsFile: weights[:len(weights)-1]},
		"and the limit is":              {hub.WeightsFile: append(binary.LittleEndian.AppendUint64(nil, 1<<62), '{')},
		"is damaged":                    {hub.WeightsFile: make([]byte, 100)},
		`model type "bert"`:             config("whisper", "bert"),
		`activation "relu"`:             config("{", `{"activation_function":"relu",`),
		"scaled embeddings":             config("{", `{"scale_embedding":true,`),
		"2 encoder and 1 decoder heads": config(`heads":1`, `heads":2`),
		"3 decoder layers":              config(`layers":2`, `layers":3`),
		"decoder.ln.bias is missing":    tensors(func(all model.Tensors) { delete(all, "decoder.ln.bias") }),
		"differs from the token":        tensors(func(all model.Tensors) { all["proj_out.weight"] = all["decoder.ln.bias"] }),
		"448 audio and 448 text": tensors(func(all model.Tensors) {
			all["encoder.positional_embedding"] = all["decoder.positional_embedding"]
		}),
	} {
		contents := smallFiles()
		maps.Copy(contents, changes)
		refused(t, writeFolder(t, contents), cause)
	}
}

func TestAlignmentHeads(t *testing.T) {
	for declared, want := range map[string]model.Head{"[[0,0]]": {Layer: 0}, "[[7,0]]": {Layer: 1}, "null": {Layer: 1}} {
		contents := smallFiles()
		contents[hub.GenerationFile] = fmt.Appendf(nil, `{"alignment_heads":%s}`, declared)
		if got := mustOpen(t, writeFolder(t, contents)).AlignmentHeads; !slices.Equal(got, []model.Head{want}) {
			t.Errorf("with %s declared, the heads are %v, want %v", declared, got, want)
		}
	}
	for _, entry := range Catalog() {
		if got := alignmentHeads(nil, entry.Shape, "ggml-"+entry.Name+".bin"); !slices.Equal(got, entry.AlignmentHeads) {
			t.Errorf("a file of %s gets the heads %v", entry.Name, got)
		}
	}
}

func FuzzSafetensors(f *testing.F) {
	f.Add(serialize(model.Tensors{"a": quant.FromFloat32([]float32{1, 2}, 1, 2), "b": {Type: quant.BF16, Shape: []int{1}, Data: []byte{0, 1}}}))
	for _, header := range []string{`{}`, `{"a":{"dtype":"F16","shape":[0,18446744073709551615],"data_offsets":[0,0]}}`} {
		f.Add(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if tensors, err := parseSafetensors(data); err == nil {
			checkReadable(t, tensors)
		}
	})
}

// checkReadable holds a parser to its promise that shapes and data agree.
func checkReadable(t *testing.T, tensors model.Tensors) {
	t.Helper()
	for name, tensor := range tensors {
		if n := len(tensor.Float32s()); tensor.Type.Bytes(n) != len(tensor.Data) {
			t.Errorf("%s has %d elements of %v in %d bytes", name, n, tensor.Type, len(tensor.Data))
		}
	}
	_, _ = model.ShapeOf(tensors)
}

func BenchmarkOpen(b *testing.B) {
	testenv.Model(b, "base")
	for b.Loop() {
		mustOpen(b, "base")
	}
}
