package models

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/quant"
)

// smallOpenAI saves tensors as torch.save does for openai/whisper.
func smallOpenAI(tensors model.Tensors, shape model.Shape) []byte {
	text := func(s string) string {
		return "X" + string(binary.LittleEndian.AppendUint32(nil, uint32(len(s)))) + s
	}
	number := func(n int) string { return "J" + string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name string, data []byte) {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: "archive/" + name})).Write(data))
	}
	pickle := "\x80\x02}(" + text("dims") + "}(" + text("n_audio_head") + number(shape.Heads()) + text("n_text_head") + number(shape.Heads()) +
		text("n_audio_layer") + number(shape.EncoderLayers) + text("n_text_layer") + number(shape.DecoderLayers) +
		text("n_vocab") + number(shape.Vocabulary) + "u" + text("model_state_dict") + "}("
	var entries []string
	class := map[quant.Type]string{quant.F32: "Float", quant.F16: "Half"}
	for name, tensor := range tensors {
		sizes, strides, stride := "", "", tensor.Len()
		for _, size := range tensor.Shape {
			stride /= size
			sizes, strides = sizes+number(size), strides+number(stride)
		}
		entries = append(entries, text(name)+"ctorch._utils\n_rebuild_tensor_v2\n(("+text("storage")+"ctorch\n"+class[tensor.Type]+"Storage\n"+
			text(name)+"tQK\x00("+sizes+"t("+strides+"ttR")
	}
	add("data.pkl", []byte(pickle+strings.Join(entries, "")+"uu."))
	for name, tensor := range tensors {
		add("data/"+name, tensor.Data)
	}
	must(0, archive.Close())
	return out.Bytes()
}

// smallTokens lists the small vocabulary in the order of its ids, up to the times.
func smallTokens() []string {
	var ids map[string]int
	must(0, json.Unmarshal(smallVocabulary(), &ids))
	tokens := slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return ids[a] - ids[b] })
	return slices.Concat(tokens, []string{"<|endoftext|>"}, slices.Repeat([]string{"<|other|>"}, 106), []string{"<|notimestamps|>"})
}

func TestOpenAIFileFindsAVocabulary(t *testing.T) {
	server := startHub(t)
	for _, name := range []string{"PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "HOME"} {
		t.Setenv(name, t.TempDir())
	}
	path := write(t, filepath.Join(t.TempDir(), "tuned.pt"), smallOpenAI(smallTensors(), smallShape))
	opens := func(name string) {
		t.Helper()
		if c := mustOpen(t, name); !reflect.DeepEqual(c.Tensors, smallTensors()) || c.Tokenizer.Piece(300) != " 300" {
			t.Errorf("%s differs", name)
		}
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	refused(t, path, "multilingual.tiktoken")
	// An English-only model's vocabulary is passed over.
	write(t, filepath.Join(filepath.Dir(path), hub.VocabularyFile), bytes.Replace(smallVocabulary(), []byte("Ġ50255"), []byte("Ġgazed"), 1))
	refused(t, path, "holds no vocabulary")

	var ranks []byte
	original := mustOpen(t, writeFolder(t, smallFiles())).Tokenizer
	for id := range original.Special().End {
		ranks = fmt.Appendln(ranks, base64.StdEncoding.EncodeToString([]byte(original.Piece(id))), id)
	}
	assets := filepath.Join(os.Getenv("VIRTUAL_ENV"), "lib/python3.12/site-packages/whisper/assets")
	must(0, os.MkdirAll(assets, 0o777))
	write(t, filepath.Join(assets, "multilingual.tiktoken"), ranks)
	opens(path)
	must(Import(t.Context(), path, ImportOptions{}))
	must(0, os.RemoveAll(assets))
	opens("tuned")

	t.Setenv("HF_HUB_OFFLINE", "")
	server.Repository = "openai/whisper-tiny"
	opens(path)
	t.Setenv("HF_HUB_OFFLINE", "1")
	opens(path)
	if weights := must(hub.DefaultCache()).Copies(server.Repository, hub.WeightsFile); len(weights) > 0 {
		t.Errorf("%s was downloaded", weights)
	}
	deeper := smallShape
	deeper.DecoderLayers++
	refused(t, write(t, path+"2", smallOpenAI(smallTensors(), deeper)), "do not describe")
	refused(t, write(t, path+"3", smallTorch(smallPickle)), `without the "dims"`)
}
