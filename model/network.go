// Package model is the Whisper network, written once for every device.
//
// A Network holds the weights. A Batch holds the buffers and caches for a fixed
// number of windows and sequences, and runs the encoder and the decoder on them.
//
// The package is exported for its siblings, and may change with any release. Programs
// use the root package, which builds both.
package model

import (
	"fmt"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model/internal/handles"
)

// Network is a model's weights on a device, which frees them when it closes.
type Network struct {
	shape  Shape
	device backend.Device

	conv1, conv2   backend.Dense
	audioPositions backend.Buffer
	encoder        []block
	encoderNorm    backend.Norm

	tokens        backend.Dense
	textPositions backend.Buffer
	decoder       []decoderBlock
	decoderNorm   backend.Norm
}

// block is self-attention and an MLP. qkv and up carry the norms before them.
type block struct{ qkv, out, up, down backend.Dense }

// decoderBlock adds attention to the audio. query carries the norm before it.
type decoderBlock struct {
	block
	query, keyValue, crossOut backend.Dense
}

// New checks the tensors and puts them on the device. It does not keep them.
func New(device backend.Device, tensors Tensors) (*Network, error) {
	shape, err := ShapeOf(tensors)
	if err != nil {
		return nil, err
	}
	l := loader{made: handles.Set{Device: device}, device: device, tensors: tensors}
	n := &Network{shape: shape, device: device}
	n.conv1 = l.dense(backend.ForConv, "", "encoder.conv1")
	n.conv2 = l.dense(backend.ForConv, "", "encoder.conv2")
	n.audioPositions = l.table("encoder.positional_embedding")
	for i := range shape.EncoderLayers {
		n.encoder = append(n.encoder, l.block(backend.ForEncoder, fmt.Sprint("encoder.blocks.", i)))
	}
	n.encoderNorm = l.norm("encoder.ln_post")
	n.tokens = l.dense(backend.ForEmbedding, "", "decoder.token_embedding")
	n.textPositions = l.table("decoder.positional_embedding")
	for i := range shape.DecoderLayers {
		name := fmt.Sprint("decoder.blocks.", i)
		cross := name + ".cross_attn"
		n.decoder = append(n.decoder, decoderBlock{
			block:    l.block(backend.ForDecoder, name),
			query:    l.dense(backend.ForDecoder, cross+"_ln", cross+".query"),
			keyValue: l.dense(backend.ForEncoder, "", cross+".key", cross+".value"),
			crossOut: l.dense(backend.ForDecoder, "", cross+".out"),
		})
	}
	n.decoderNorm = l.norm("decoder.ln")
	if err := l.made.Finish(); err != nil {
		return nil, err
	}
	return n, nil
}

// Shape returns the network's size.
func (n *Network) Shape() Shape { return n.shape }

// Device describes the device that the network is on.
func (n *Network) Device() backend.Info { return n.device.Info() }

// loader binds named tensors to handles.
type loader struct {
	made    handles.Set
	device  backend.Device
	tensors Tensors
}

func (l *loader) block(use backend.Use, name string) block {
	return block{
		qkv:  l.dense(use, name+".attn_ln", name+".attn.query", name+".attn.key", name+".attn.value"),
		out:  l.dense(use, "", name+".attn.out"),
		up:   l.dense(use, name+".mlp_ln", name+".mlp.0"),
		down: l.dense(use, "", name+".mlp.2"),
	}
}

func (l *loader) dense(use backend.Use, norm string, parts ...string) backend.Dense {
	spec := backend.DenseSpec{Name: parts[0], Use: use}
	for _, part := range parts {
		spec.Parts = append(spec.Parts, backend.Part{Weight: l.tensors[part+".weight"], Bias: l.tensors[part+".bias"]})
	}
	if norm != "" {
		spec.Norm = new(l.normSpec(norm))
	}
	return handles.Make(&l.made, l.device.NewDense, spec)
}

func (l *loader) normSpec(name string) backend.NormSpec {
	return backend.NormSpec{Gain: l.tensors[name+".weight"], Shift: l.tensors[name+".bias"]}
}

func (l *loader) norm(name string) backend.Norm {
	return handles.Make(&l.made, l.device.NewNorm, l.normSpec(name))
}

func (l *loader) table(name string) backend.Buffer {
	tensor := l.tensors[name]
	return l.made.Table(tensor.Float32s(), backend.BufferSpec{Role: backend.Exact, Rows: tensor.Shape[0], Cols: tensor.Shape[1]})
}
