package models

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/models/hub"
)

var smallParakeet = parakeet.Shape{Channels: 64, Width: 128, Hidden: 64, Layers: 1, SearchWidth: 64, SearchLayers: 1, Tokens: 6, Durations: 3}

const smallParakeetConfig = `{"model_type":"parakeet_tdt","blank_token_id":5,"durations":[0,1,2],"hidden_act":"relu",
	"encoder_config":{"hidden_act":"silu","num_attention_heads":1,"scale_input":false}}`

func sentencePiece(spellings ...string) []byte {
	ids := map[string]int{}
	for id, spelling := range spellings {
		ids[spelling] = id
	}
	return must(json.Marshal(map[string]any{"model": map[string]any{"vocab": ids}}))
}

func parakeetFiles() files {
	return files{
		hub.ConfigFile: []byte(smallParakeetConfig), hub.TokenizerFile: sentencePiece("<unk>", "<|de|>", "▁a", "a", "▁"),
		hub.WeightsFile: serialize(model.Tensors(smallParakeet.Random(1))),
	}
}

func TestParakeetIsDownloadedListedAndRemoved(t *testing.T) {
	server := startHub(t)
	server.Files = parakeetFiles()
	c := mustOpen(t, server.Repository)
	if c.Parakeet != smallParakeet || c.Shape != (model.Shape{}) || len(c.Tokenizer.Codes()) != 25 || c.Tokenizer.Decode([]int32{1, 2, 0, 3}) != " aa" {
		t.Errorf("got %+v and %+v, with the languages %v", c.Parakeet, c.Shape, c.Tokenizer.Codes())
	}
	if locals, err := List(); err != nil || len(locals) != 1 || locals[0].Name != server.Repository {
		t.Errorf("listed %+v, %v", locals, err)
	}
	if path, err := Remove(server.Repository); err != nil || exists(path) {
		t.Errorf("removing %s gave %v", path, err)
	}
}

func TestAParakeetThatNamesNoLanguagesIsEnglish(t *testing.T) {
	contents := parakeetFiles()
	contents[hub.TokenizerFile] = sentencePiece("<unk>", "b", "▁a", "a", "▁")
	if vocabulary := mustOpen(t, writeFolder(t, contents)).Tokenizer; vocabulary.Multilingual() || !slices.Equal(vocabulary.Codes(), []string{"en"}) {
		t.Errorf("got the languages %v", vocabulary.Codes())
	}
}

func TestAParakeetThatWouldBeMisreadIsRefused(t *testing.T) {
	config := func(old, changed string) files {
		return files{hub.ConfigFile: []byte(strings.Replace(smallParakeetConfig, old, changed, 1))}
	}
	for cause, changes := range map[string]files{
		"its blank is token 0":      config(`_id":5`, `_id":0`),
		"its durations are [0 1 4]": config("1,2]", "1,4]"),
		"it has 2 heads":            config(`heads":1`, `heads":2`),
		"scaled input":              config(`,"scale_input":false`, ""),
		`"parakeet_ctc"`:            config("_tdt", "_ctc"),
		"it lacks token 4":          {hub.TokenizerFile: sentencePiece("<unk>", "b", "c", "d")},
		"it has a token 6":          {hub.TokenizerFile: sentencePiece(strings.Split("abcdefg", "")...)},
		"is missing":                {hub.WeightsFile: smallWeights()},
	} {
		contents := parakeetFiles()
		maps.Copy(contents, changes)
		refused(t, writeFolder(t, contents), cause)
	}
}

func TestWhatOnlyWhisperTakesRefusesParakeet(t *testing.T) {
	startHub(t)
	dir := writeFolder(t, parakeetFiles())
	wantError(t, mustOpen(t, dir).WriteGGML(t.Context(), io.Discard, GGMLOptions{}), "only Whisper")
	wantError(t, Convert(t.Context(), "parakeet", filepath.Join(t.TempDir(), "out.bin"), ConvertOptions{}), "only Whisper")
	_, err := Import(t.Context(), dir, ImportOptions{Name: "parakeet"})
	wantError(t, err, fmt.Sprint(dir, " does not have the shape of parakeet"))
}
