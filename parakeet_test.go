package whisper_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

func given[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomParakeet returns the folder of a small network, which writes a word for every second frame.
func randomParakeet(t *testing.T) string {
	t.Helper()
	shape := parakeet.Shape{Channels: 64, Width: 128, Hidden: 64, Layers: 1, SearchWidth: 64, SearchLayers: 1, Tokens: 40, Durations: 3}
	views, vocabulary := map[string]safetensors.TensorView{}, map[string]int{"<|de|>": 0}
	for name, tensor := range shape.Random(1) {
		var sizes []uint64
		for _, size := range tensor.Shape {
			sizes = append(sizes, uint64(size))
		}
		views[name] = given(safetensors.NewTensorView(given(safetensors.ParseDType(strings.ToUpper(tensor.Type.String()))), sizes, tensor.Data))
	}
	for id := 1; id < shape.Tokens-1; id++ {
		vocabulary[fmt.Sprint("▁", id)] = id
	}
	dir := t.TempDir()
	for name, data := range map[string][]byte{
		"model.safetensors": given(safetensors.Serialize(views, nil)),
		"tokenizer.json":    given(json.Marshal(map[string]any{"model": map[string]any{"vocab": vocabulary}})),
		"config.json": []byte(`{"model_type":"parakeet_tdt","blank_token_id":39,"durations":[0,1,2],"hidden_act":"relu",
			"encoder_config":{"hidden_act":"silu","num_attention_heads":1,"scale_input":false}}`),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func loadParakeet(t *testing.T, name string) *whisper.Model {
	t.Helper()
	model := given(whisper.Load(t.Context(), name, whisper.Options{Device: "cpu"}))
	t.Cleanup(func() {
		if err := model.Close(); err != nil {
			t.Error(err)
		}
	})
	return model
}

func TestARandomParakeetRunsResumesAndRefuses(t *testing.T) {
	t.Setenv("WHISPER_HOME", t.TempDir())
	model, sound := loadParakeet(t, randomParakeet(t)), readFile(t, testenv.Sample(t, "garden.mp3"))
	request := whisper.Request{WordTimes: true, Vocabulary: []string{"1 2"}, Resume: &whisper.Resume{Dir: t.TempDir(), Recording: "garden"}}
	var runs [2][]transcript.Segment
	for i := range runs {
		given(model.Run(t.Context(), given(audio.Open(t.Context(), bytes.NewReader(sound), audio.Options{})), request, func(u whisper.Update) error {
			if runs[i] = append(runs[i], u.Segments...); u.Resumed != (i == 1) {
				t.Errorf("run %d has an update that is resumed: %v", i, u.Resumed)
			}
			return nil
		}))
	}
	if len(runs[0]) == 0 || !reflect.DeepEqual(runs[0], runs[1]) {
		t.Errorf("got %d segments, and then %d that differ", len(runs[0]), len(runs[1]))
	}
	if a := model.Abilities(); len(a.Languages) != 25 || a.Translates || a.TakesLanguage || a.PromptTokens != 0 {
		t.Errorf("got %+v", a)
	}
	_, err := model.Align(t.Context(), given(audio.Open(t.Context(), bytes.NewReader(sound), audio.Options{})), "Some text.", whisper.Request{})
	if !errors.Is(err, whisper.ErrInvalid) || !strings.Contains(err.Error(), "use base or small") {
		t.Errorf("aligning gave %v", err)
	}
	if timed, err := model.TimeWords(t.Context(), make([]float32, audio.SampleRate), "Some text.", "en"); err != nil || len(timed) != 2 {
		t.Errorf("timing gave %v and %v", timed, err)
	}
}

// TestParakeetWritesTheSamples never downloads the model, so it skips even under WHISPER_TEST_STRICT.
func TestParakeetWritesTheSamples(t *testing.T) {
	if !slices.ContainsFunc(given(models.List()), func(local models.Local) bool { return local.Name == "parakeet" }) {
		t.Skip(`needs "whisper models pull parakeet"`)
	}
	model := loadParakeet(t, "parakeet")
	hello := given(model.Transcribe(t.Context(), bytes.NewReader(readFile(t, testenv.Sample(t, "hello.wav"))), whisper.Request{}))
	if want := words(string(readFile(t, testenv.Sample(t, "hello.txt")))); !slices.Equal(words(hello.Text()), want) || hello.Language != "en" {
		t.Errorf("got %q in %q", hello.Text(), hello.Language)
	}
	if found := given(model.DetectLanguage(t.Context(), bytes.NewReader(readFile(t, testenv.Sample(t, "languages/ru.opus"))))); found[0].Code != "ru" {
		t.Errorf("got the languages %v", found)
	}
}
