package models

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/quant"
	"github.com/whisper/whisper/tokenizer"
)

// readCTranslate2 reads a folder that faster-whisper runs.
func (c *Checkpoint) readCTranslate2(files hub.Files) error {
	var config struct {
		Heads [][2]int `json:"alignment_heads"`
	}
	if err := hub.ReadJSON(files.Config, &config); err != nil {
		return err
	}
	if c.AlignmentHeads == nil {
		c.AlignmentHeads = toHeads(config.Heads)
	}
	data, err := c.mapWeights(files.Weights[0])
	if err != nil {
		return err
	}
	variables, err := parseCTranslate2(data)
	if err == nil {
		c.Tensors, err = variables.tensors()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", hub.CTranslate2File, err)
	}
	if c.Shape, err = checkShape(c.Tensors, variables.setting("encoder/num_heads"), variables.setting("decoder/num_heads")); err != nil {
		return err
	}
	return c.readVocabulary(files.Vocabulary, "")
}

// readTokenList reads CTranslate2's vocabulary, which has every token in the order of the ids.
func readTokenList(path string) (pieces []string, named []namedToken, err error) {
	var tokens []string
	if filepath.Base(path) == hub.TokenListFile {
		err = hub.ReadJSON(path, &tokens)
	} else {
		var text []byte
		text, err = hub.ReadFile(path)
		tokens = strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"), "\n")
	}
	if err != nil {
		return nil, nil, err
	}
	for id, token := range tokens {
		if token == "<|endoftext|>" || named != nil {
			named = append(named, namedToken{ID: id, Content: token})
			continue
		}
		piece, ok := tokenizer.Unspell(token)
		if !ok {
			return nil, nil, fmt.Errorf("%s is damaged at token %d", filepath.Base(path), id)
		}
		pieces = append(pieces, piece)
	}
	return pieces, named, nil
}

// variable is an array in CTranslate2's model.bin, or a setting if it has no dimensions.
type variable struct {
	kind  int
	shape []int
	data  []byte
}

type variables map[string]variable

// variableKinds are CTranslate2's types of number, in the order of their ids.
var variableKinds = []struct {
	name   string
	size   int
	format quant.Type
}{{"float32", 4, quant.F32}, {"int8", 1, 0}, {"int16", 2, 0}, {"int32", 4, 0}, {"float16", 2, quant.F16}, {"bfloat16", 2, quant.BF16}}

var variableName = regexp.MustCompile(`^[\w/]{1,128}$`)

// parseCTranslate2 returns views of data. The file is a version, the network's name and revision,
// the variables, and then pairs of names for those that are equal, all little-endian.
func parseCTranslate2(data []byte) (variables, error) {
	const version, revision = 6, 3
	r := ggmlReader{rest: data, place: "its header"}
	small := func(size int) (n int) {
		for i, b := range r.take(size) {
			n |= int(b) << (8 * i)
		}
		return n
	}
	text := func() string {
		name := strings.TrimSuffix(string(r.take(small(2))), "\x00")
		if !variableName.MatchString(name) {
			r.damaged()
		}
		return name
	}
	fileVersion, network, networkRevision := small(4), text(), small(4)
	if what := identify(data); r.err != nil && what != "" && what != cTranslate2 {
		return nil, errors.New("it is " + what)
	} else if r.err == nil && (fileVersion != version || network != "WhisperSpec" || networkRevision != revision) {
		return nil, fmt.Errorf("it holds revision %d of %s in version %d, and only revision %d of WhisperSpec in version %d is read",
			networkRevision, network, fileVersion, revision, version)
	}
	all := variables{}
	for range r.number(maxTensors) {
		r.place = "the head of a variable"
		name, count, v := text(), 1, variable{}
		for range small(1) {
			if v.shape = append(v.shape, r.number(1<<18)); len(v.shape) > 3 { // three sizes cannot overflow
				r.damaged()
			}
			count *= v.shape[len(v.shape)-1]
		}
		v.kind = small(1)
		if size := small(4); v.kind >= len(variableKinds) || count == 0 || size != count*variableKinds[v.kind].size || all[name].data != nil {
			r.damaged()
		} else if r.err == nil {
			r.place = "variable " + name
			v.data = r.take(size)
		}
		if r.err != nil {
			return nil, r.err
		}
		all[name] = v
	}
	r.place = "its aliases"
	expanded := 0
	for range r.number(maxTensors) {
		alias, name := text(), text()
		// Whisper's one large alias is its output matrix, so more is no model, and would only fill the memory.
		if expanded += len(all[name].data); all[name].data == nil || all[alias].data != nil || expanded > len(data) {
			r.damaged()
		}
		all[alias] = all[name]
		if scale, ok := all[name+"_scale"]; ok && all[alias+"_scale"].data == nil {
			all[alias+"_scale"] = scale
		}
	}
	return all, r.err
}

// setting returns a small whole number, or 0 if there is none of that name.
func (all variables) setting(name string) int {
	return int(binary.LittleEndian.Uint16(append(slices.Clip(all[name].data), 0, 0)))
}

// variableNames turns CTranslate2's names into openai/whisper's. A "+" joins the parts of a fused matrix.
var variableNames = strings.NewReplacer(
	"encoder/layer_norm/", "encoder.ln_post.", "decoder/layer_norm/", "decoder.ln.",
	"position_encodings/encodings", "positional_embedding", "embeddings/", "token_embedding.",
	"decoder/projection/", "proj_out.",
	"self_attention/layer_norm/", "attn_ln.", "attention/layer_norm/", "cross_attn_ln.", "ffn/layer_norm/", "mlp_ln.",
	"self_attention/linear_0/", "attn.query+key+value.", "self_attention/linear_1/", "attn.out.",
	"attention/linear_0/", "cross_attn.query.", "attention/linear_1/", "cross_attn.key+value.", "attention/linear_2/", "cross_attn.out.",
	"ffn/linear_0/", "mlp.0.", "ffn/linear_1/", "mlp.2.",
	"layer_", "blocks.", "gamma", "weight", "beta", "bias", "/", ".",
)

var fusedParts = regexp.MustCompile(`\w+(\+\w+)+`)

func (all variables) tensors() (model.Tensors, error) {
	tensors := model.Tensors{}
	for name, v := range all {
		if len(v.shape) == 0 || strings.HasSuffix(name, "_scale") {
			continue
		}
		tensor, err := v.tensor(all[name+"_scale"])
		if err != nil {
			return nil, fmt.Errorf("its variable %s %w", name, err)
		}
		name = variableNames.Replace(name)
		fused := fusedParts.FindString(name)
		parts := strings.Split(fused, "+")
		if tensor.Shape[0]%len(parts) != 0 {
			return nil, fmt.Errorf("its variable for %s has the shape %v", name, tensor.Shape)
		}
		shape, size := append([]int{tensor.Shape[0] / len(parts)}, tensor.Shape[1:]...), len(tensor.Data)/len(parts)
		for i, part := range parts {
			// Keys have zeros where the other parts have a bias.
			if own := strings.Replace(name, fused, part, 1); !strings.HasSuffix(own, ".key.bias") {
				tensors[own] = quant.Tensor{Type: tensor.Type, Shape: shape, Data: tensor.Data[i*size:][:size]}
			}
		}
	}
	return tensors, dropTiedOutput(tensors)
}

// tensor gives 8-bit matrices as q8_0, with the same integers. Each row of those has a scale that divides it.
func (v variable) tensor(scales variable) (quant.Tensor, error) {
	kind := variableKinds[v.kind]
	switch {
	case strings.Contains(kind.name, "float"):
		return quant.Tensor{Type: kind.format, Shape: v.shape, Data: v.data}, nil
	case kind.name != "int8":
		return quant.Tensor{}, fmt.Errorf("is in %s, and only float32, float16, bfloat16 and int8 are read", kind.name)
	case !slices.Equal(scales.shape, v.shape[:1]) || !strings.Contains(variableKinds[scales.kind].name, "float"):
		return quant.Tensor{}, errors.New("lacks a scale for each row")
	}
	divisors := quant.Tensor{Type: variableKinds[scales.kind].format, Shape: scales.shape, Data: scales.data}.Float32s()
	if slices.ContainsFunc(divisors, func(d float32) bool { return !(d > 0) }) {
		return quant.Tensor{}, errors.New("has a damaged scale")
	}
	columns, block := len(v.data)/v.shape[0], quant.Q80.BlockLen()
	if len(v.shape) != 2 || columns%block != 0 {
		values := make([]float32, len(v.data))
		for i, b := range v.data {
			values[i] = float32(int8(b)) / divisors[i/columns]
		}
		return quant.FromFloat32(values, v.shape...), nil
	}
	data := make([]byte, 0, quant.Q80.Bytes(len(v.data)))
	for row, divisor := range divisors {
		step := quant.ToHalf(1 / divisor)
		for integers := range slices.Chunk(v.data[row*columns:][:columns], block) {
			data = append(binary.LittleEndian.AppendUint16(data, step), integers...)
		}
	}
	return quant.Tensor{Type: quant.Q80, Shape: v.shape, Data: data}, nil
}
