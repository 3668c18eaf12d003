package models

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/quant"
)

// toCTranslate2 names and fuses tensors as the converter does. With narrow, matrices are in int8.
func toCTranslate2(tensors model.Tensors, narrow bool) []byte {
	text := func(data []byte, s string) []byte {
		return append(append(binary.LittleEndian.AppendUint16(data, uint16(len(s)+1)), s...), 0)
	}
	var body []byte
	count := 0
	add := func(name string, kind byte, shape []int, data []byte) {
		body = append(appendNumbers(append(text(body, name), byte(len(shape))), shape...), kind)
		body, count = append(appendNumbers(body, len(data)), data...), count+1
	}
	names := strings.NewReplacer("blocks.", "layer_", "ln_post.weight", "layer_norm/gamma", "ln_post.bias", "layer_norm/beta",
		"cross_attn_ln.weight", "attention/layer_norm/gamma", "cross_attn_ln.bias", "attention/layer_norm/beta",
		"attn_ln.weight", "self_attention/layer_norm/gamma", "attn_ln.bias", "self_attention/layer_norm/beta",
		"mlp_ln.weight", "ffn/layer_norm/gamma", "mlp_ln.bias", "ffn/layer_norm/beta", "ln.weight", "layer_norm/gamma", "ln.bias", "layer_norm/beta",
		"cross_attn.query", "attention/linear_0", "cross_attn.value", "attention/linear_1", "cross_attn.out", "attention/linear_2",
		"attn.value", "self_attention/linear_0", "attn.out", "self_attention/linear_1", "mlp.0", "ffn/linear_0", "mlp.2", "ffn/linear_1",
		"positional_embedding", "position_encodings/encodings", "token_embedding", "embeddings", ".", "/")
	for name, tensor := range tensors {
		if strings.Contains(name, ".key.") || strings.Contains(name, ".attn.query.") {
			continue
		}
		values, shape := tensor.Float32s(), slices.Clone(tensor.Shape)
		for _, part := range []string{".key.", ".query."} {
			if strings.Contains(name, ".value.") && (part == ".key." || strings.Contains(name, ".attn.")) {
				before := make([]float32, tensor.Len())
				if other, ok := tensors[strings.Replace(name, ".value.", part, 1)]; ok {
					before = other.Float32s()
				}
				values, shape[0] = slices.Concat(before, values), shape[0]+tensor.Shape[0]
			}
		}
		if name = names.Replace(name); !narrow || !strings.HasSuffix(name, "weight") {
			add(name, 0, shape, quant.FromFloat32(values).Data)
			continue
		}
		var integers []byte
		var scales []float32
		for row := range slices.Chunk(values, len(values)/shape[0]) {
			scales = append(scales, 127/max(slices.Max(row), -slices.Min(row)))
			for _, v := range row {
				integers = append(integers, byte(int8(math.Round(float64(v*scales[len(scales)-1])))))
			}
		}
		add(name, 1, shape, integers)
		add(name+"_scale", 0, shape[:1], quant.FromFloat32(scales).Data)
	}
	heads := byte(tensors["decoder.ln.bias"].Len() / 64)
	add("encoder/num_heads", 2, nil, []byte{heads, 0})
	add("decoder/num_heads", 2, nil, []byte{heads, 0})
	file := append(appendNumbers(text(appendNumbers(nil, 6), "WhisperSpec"), 3, count), body...)
	return text(text(appendNumbers(file, 1), "decoder/projection/weight"), "decoder/embeddings/weight")
}

const cTranslate2Config = `{"suppress_ids_begin":null,"alignment_heads":[[0,0]]}`

// distance is the largest difference between two sets of tensors, relative to the largest value in each tensor.
func distance(got, want model.Tensors) (worst float64) {
	for name, tensor := range want {
		if !slices.Equal(got[name].Shape, tensor.Shape) {
			return math.Inf(1)
		}
		a, b := got[name].Float32s(), tensor.Float32s()
		largest := max(slices.Max(b), -slices.Min(b))
		for i := range a {
			worst = max(worst, math.Abs(float64((a[i]-b[i])/largest)))
		}
	}
	return worst
}

func TestCTranslate2Folders(t *testing.T) {
	wide := toCTranslate2(smallTensors(), false)
	lines := []byte(strings.Join(smallTokens(), "\n") + "\n")
	for tolerance, contents := range map[float64]files{
		0:     {hub.CTranslate2File: wide, hub.TokenLinesFile: lines},
		0.005: {hub.CTranslate2File: toCTranslate2(smallTensors(), true), hub.TokenListFile: must(json.Marshal(smallTokens()))},
	} {
		contents[hub.ConfigFile] = []byte(cTranslate2Config)
		c := mustOpen(t, writeFolder(t, contents))
		if got := distance(c.Tensors, smallTensors()); got > tolerance || c.Tokenizer.Piece(300) != " 300" || !slices.Equal(c.AlignmentHeads, []model.Head{{}}) {
			t.Errorf("the tensors are off by %v (allowed: %v), and the heads are %v", got, tolerance, c.AlignmentHeads)
		}
	}
	for cause, weights := range map[string][]byte{
		"cut off in variable": wide[:len(wide)/2], "cut off in its aliases": wide[:len(wide)-1],
		"of WhisperSpec in version 7": append([]byte{7}, wide[1:]...), "Git LFS": []byte("version https://git-lfs.github.com/spec/v1\n"),
	} {
		refused(t, writeFolder(t, files{hub.ConfigFile: []byte(cTranslate2Config), hub.CTranslate2File: weights, hub.TokenLinesFile: lines}), cause)
	}
}

func FuzzCTranslate2(f *testing.F) {
	tensors := model.Tensors{tokenEmbedding: quant.FromFloat32(slices.Repeat([]float32{1, 2}, 16), 1, 32), "decoder.blocks.0.attn.value.weight": twoByTwo()["w"]}
	f.Add(toCTranslate2(tensors, false))
	f.Add(toCTranslate2(tensors, true))
	f.Fuzz(func(t *testing.T, data []byte) {
		variables, err := parseCTranslate2(data)
		if err != nil {
			return
		}
		tensors, _ := variables.tensors()
		for name, tensor := range tensors {
			if tensor.Len() < 1 || len(tensor.Data) != tensor.Type.Bytes(tensor.Len()) {
				t.Errorf("%q has %d bytes for the shape %v", name, len(tensor.Data), tensor.Shape)
			}
		}
	})
}
