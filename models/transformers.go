package models

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
)

// config is the part of config.json that the tensors cannot tell.
type config struct {
	ModelType      string `json:"model_type"`
	Activation     string `json:"activation_function"`
	ScaleEmbedding bool   `json:"scale_embedding"`
	EncoderHeads   int    `json:"encoder_attention_heads"`
	DecoderHeads   int    `json:"decoder_attention_heads"`
	EncoderLayers  int    `json:"encoder_layers"`
	DecoderLayers  int    `json:"decoder_layers"`

	Forced forcedTokens `json:"forced_decoder_ids"`
}

func readConfig(path string) (config, error) {
	c := config{Activation: "gelu"}
	err := hub.ReadJSON(path, &c)
	switch {
	case err != nil:
	case c.ModelType != "whisper":
		err = fmt.Errorf("%s gives the model type %q, not \"whisper\"", hub.ConfigFile, c.ModelType)
	case c.Activation != "gelu":
		err = fmt.Errorf("%s asks for the activation %q, where Whisper has \"gelu\"", hub.ConfigFile, c.Activation)
	case c.ScaleEmbedding:
		err = fmt.Errorf("%s asks for scaled embeddings, which Whisper does not have", hub.ConfigFile)
	}
	return c, err
}

// readFolder reads a checkpoint that transformers or CTranslate2 saved.
func (c *Checkpoint) readFolder(files hub.Files) error {
	c.Path, c.files = filepath.Dir(files.Config), files.All()
	if filepath.Base(files.Weights[0]) == hub.CTranslate2File {
		return c.readCTranslate2(files)
	}
	if files.Parakeet {
		return c.readParakeet(files)
	}
	config, err := readConfig(files.Config)
	if err != nil {
		return err
	}
	if err := c.readShards(files.Weights, originalName); err != nil {
		return err
	}
	if c.Shape, err = checkShape(c.Tensors, config.EncoderHeads, config.DecoderHeads); err != nil {
		return err
	}
	if config.EncoderLayers != c.Shape.EncoderLayers || config.DecoderLayers != c.Shape.DecoderLayers {
		return fmt.Errorf("%s gives %d encoder and %d decoder layers, and the weights have %d and %d", hub.ConfigFile,
			config.EncoderLayers, config.DecoderLayers, c.Shape.EncoderLayers, c.Shape.DecoderLayers)
	}
	if err := c.readVocabulary(files.Vocabulary, files.Added); err != nil {
		return err
	}
	return c.readGeneration(files.Generation, config.Forced)
}

func (c *Checkpoint) readShards(paths []string, rename func(string) string) error {
	c.Tensors = model.Tensors{}
	for _, path := range paths {
		data, err := c.mapWeights(path)
		if err != nil {
			return err
		}
		parse := parseSafetensors
		if filepath.Base(path) == hub.TorchFile {
			parse = parseTorchWeights
		}
		tensors, err := parse(data)
		if err != nil {
			return fmt.Errorf("%s %w", filepath.Base(path), err)
		}
		for name, tensor := range tensors {
			name = rename(name)
			if _, twice := c.Tensors[name]; twice {
				return fmt.Errorf("tensor %s is stored twice", name)
			}
			c.Tensors[name] = tensor
		}
	}
	return dropTiedOutput(c.Tensors)
}

// originalNames turns transformers' names for tensors into openai/whisper's.
var originalNames = strings.NewReplacer(
	"encoder.layer_norm.", "encoder.ln_post.",
	"decoder.layer_norm.", "decoder.ln.",
	"embed_positions.weight", "positional_embedding",
	"embed_tokens.", "token_embedding.",
	"layers.", "blocks.",
	"self_attn_layer_norm.", "attn_ln.",
	"encoder_attn_layer_norm.", "cross_attn_ln.",
	"final_layer_norm.", "mlp_ln.",
	"self_attn.", "attn.",
	"encoder_attn.", "cross_attn.",
	"q_proj.", "query.", "k_proj.", "key.", "v_proj.", "value.", "out_proj.", "out.",
	"fc1.", "mlp.0.", "fc2.", "mlp.2.",
)

func originalName(name string) string {
	return originalNames.Replace(strings.TrimPrefix(name, "model."))
}

const tokenEmbedding = "decoder.token_embedding.weight"

// dropTiedOutput leaves one copy of the token embedding, which is also the output matrix.
func dropTiedOutput(tensors model.Tensors) error {
	const output = "proj_out.weight"
	copied, ok := tensors[output]
	if !ok {
		return nil
	}
	delete(tensors, output)
	if embedding, ok := tensors[tokenEmbedding]; ok && !bytes.Equal(embedding.Data, copied.Data) {
		return errors.New(output + " differs from the token embedding, and Whisper has one matrix for both")
	}
	tensors[tokenEmbedding] = copied
	return nil
}
