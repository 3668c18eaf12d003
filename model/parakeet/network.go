// Package parakeet is NVIDIA's Parakeet TDT network, written once for every backend.Transducer:
// a Fast Conformer, and a transducer that predicts each token with its duration.
//
// A Network holds the weights. A Batch holds the buffers for a fixed number of windows of any
// length up to a limit, encodes them, and searches them.
//
// The package is exported for its siblings, and may change with any release.
package parakeet

import (
	"fmt"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model/internal/handles"
)

// Network is a model's weights on a device, which frees them when it closes.
type Network struct {
	shape  Shape
	device backend.Transducer

	filters [3]backend.Dense
	mixers  [2]backend.Dense
	input   backend.Dense
	blocks  []block
	output  backend.Dense
	search  backend.SearcherSpec
}

// block is one Conformer layer. The first matrix of each module carries the norm before it.
type block struct {
	first, second feedForward

	qkv, position, attended backend.Dense
	biases                  backend.Buffer

	gates, filter, filtered backend.Dense

	norm backend.Norm
}

// feedForward is a half step: down carries the half.
type feedForward struct{ up, down backend.Dense }

// headroom scales all that is added to the stream in the first block, where speech takes it to 10,000,
// and a click in silence further: too near the end of f16. Only norms read that stream, and they undo it.
const headroom = 1.0 / 16

// New checks the tensors and puts them on the device. It does not keep them.
func New(device backend.Transducer, tensors Tensors) (*Network, error) {
	shape, err := ShapeOf(tensors)
	if err != nil {
		return nil, err
	}
	l := loader{Set: handles.Set{Device: device}, tensors: tensors}
	n := &Network{shape: shape, device: device}
	for i, name := range filterNames {
		n.filters[i] = l.dense(l.spec(backend.ForFilter, "", name))
	}
	for i, name := range mixerNames {
		n.mixers[i] = l.fine(name)
	}
	n.input = l.bandsFirst("encoder.subsampling.linear", headroom)
	for i := range shape.Layers {
		name := fmt.Sprintf("encoder.layers.%d.", i)
		attention, conv := name+"self_attn.", name+"conv."
		scale := float32(1)
		if i == 0 {
			scale = headroom
		}
		n.blocks = append(n.blocks, block{
			first:    l.feedForward(name+"norm_feed_forward1", name+"feed_forward1", scale),
			qkv:      l.matrix(name+"norm_self_att", attention+"q_proj", attention+"k_proj", attention+"v_proj"),
			position: l.fine(attention + "relative_k_proj"),
			biases:   l.rows(attention+"bias_u", attention+"bias_v"),
			attended: l.scaled(attention+"o_proj", scale),
			gates:    l.matrix(name+"norm_conv", conv+"pointwise_conv1"),
			filter:   l.normalizedFilter(conv+"depthwise_conv", conv+"norm"),
			filtered: l.scaled(conv+"pointwise_conv2", scale),
			second:   l.feedForward(name+"norm_feed_forward2", name+"feed_forward2", scale),
			norm:     handles.Make(&l.Set, device.NewNorm, l.norm(name+"norm_out")),
		})
	}
	n.output = l.fine("encoder_projector")
	n.search = backend.SearcherSpec{
		Embedding:  l.dense(l.spec(backend.ForSearch, "", "decoder.embedding")),
		Projection: l.dense(l.spec(backend.ForSearch, "", "decoder.decoder_projector")),
		Joint:      l.centred("joint.head", shape.Tokens),
	}
	for i := range shape.SearchLayers {
		n.search.Layers = append(n.search.Layers, l.lstm("decoder.lstm", i))
	}
	if err := l.Finish(); err != nil {
		return nil, err
	}
	return n, nil
}

// Shape returns the network's size.
func (n *Network) Shape() Shape { return n.shape }

// Device describes the device that the network is on.
func (n *Network) Device() backend.Info { return n.device.Info() }
