package models

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/quant"
)

func TestAddedTokens(t *testing.T) {
	const size = 51866
	startHub(t)
	embedding := smallTensors()[tokenEmbedding].Float32s()
	grown := func(rows int) []byte {
		values := slices.Clone(embedding)
		for row := range rows {
			values = append(values, slices.Repeat([]float32{float32(row + 1)}, 64)...)
		}
		return withTensors(func(all model.Tensors) { all[tokenEmbedding] = quant.FromFloat32(values, size+rows, 64) })
	}
	contents := smallFiles()
	contents[hub.WeightsFile] = grown(6) // the last two only pad it
	contents[hub.AddedFile] = []byte(`{"<|notimestamps|>":50364,"<|ga|>":51866,"Dún":51867,"<|noise|>":51868,"Dún Laoghaire":51869}`)
	c := mustOpen(t, writeFolder(t, contents))
	special := c.Tokenizer.Special()
	irish, _ := c.Tokenizer.LanguageToken("ga")
	tokens := c.Tokenizer.Encode("Dún LaoghaireDún!")
	if len(tokens) != 3 || c.Tokenizer.Decode(append(tokens, special.End-2)) != "Dún LaoghaireDún!" || special.Size != size+4 || c.Shape.Vocabulary != size+4 {
		t.Fatalf("the tokens are %v, of %+v", tokens, special)
	}
	rows := c.Tensors[tokenEmbedding].Float32s()
	for id, want := range map[int32]float32{
		irish: 1, tokens[1]: 2, special.End - 2: 3, tokens[0]: 4, tokens[2]: embedding[0], special.End: embedding[50257*64],
		special.FirstLanguage: embedding[50259*64], special.NoTimes: embedding[50364*64], special.Size - 1: embedding[(size-1)*64],
	} {
		if rows[id*64] != want {
			t.Errorf("token %d has the row of another", id)
		}
	}
	wantError(t, c.WriteGGML(t.Context(), &bytes.Buffer{}, GGMLOptions{}), "added")
	for generation, want := range map[string]string{`{"language":"<|ga|>"}`: "ga", `{"forced_decoder_ids":[[1,51866]]}`: "ga", `{"forced_decoder_ids":[[1,50261]]}`: "de"} {
		contents[hub.GenerationFile] = []byte(generation)
		c := mustOpen(t, writeFolder(t, contents))
		if c.Language != want {
			t.Errorf("%s gives the language %q", generation, c.Language)
		}
	}
	contents[hub.WeightsFile] = grown(5)
	refused(t, writeFolder(t, contents), "its vocabulary lacks")
	contents[hub.AddedFile] = []byte(`{"<|notimestamps|>":50364,"Dún":50365}`)
	refused(t, writeFolder(t, contents), "that of a time")
}

func FuzzVocabularies(f *testing.F) {
	f.Add([]byte("IQ== 0\nIg== 1\n= 2\n"), uint8(0))
	f.Add([]byte(`["!","Ġa","<|endoftext|>","<|notimestamps|>"]`), uint8(1))
	f.Add([]byte("!\nĠa\n\n<|endoftext|>\n"), uint8(2))
	f.Add([]byte(`{"<|notimestamps|>":50364,"<|ga|>":51866,"word":51867}`), uint8(3))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte, kind uint8) {
		name := []string{"a" + rankSuffix, hub.TokenListFile, hub.TokenLinesFile, hub.AddedFile}[kind%4]
		v, _ := readTokens(write(t, filepath.Join(dir, name), data))
		if size, err := ownSize(v.named, 51866); err == nil && (size < 51864 || size > 51866) {
			t.Errorf("%d tokens are taken for Whisper's own", size)
		}
	})
}
