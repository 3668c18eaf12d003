package parakeet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

// Tensors are a checkpoint's weights, under transformers' names for them. Its counters
// of batches, which are integers, may be left out.
type Tensors map[string]quant.Tensor

// Shape is the size of a Parakeet network.
type Shape struct {
	// Channels are the subsampling's. Width, Hidden and Layers are the Conformer's.
	Channels, Width, Hidden, Layers int
	// SearchWidth and SearchLayers are the LSTM's.
	SearchWidth, SearchLayers int
	// Tokens counts the blank, which is the last. Durations run from 0 to Durations-1 frames.
	Tokens, Durations int
}

// V3 is the shape of parakeet-tdt-0.6b-v3.
var V3 = Shape{Channels: 256, Width: 1024, Hidden: 4096, Layers: 24, SearchWidth: 640, SearchLayers: 2, Tokens: 8193, Durations: 5}

const (
	// maxWidth is the widest residual stream that the devices' norms take.
	maxWidth = 2048
	// subsampledBands is how many bands the subsampling leaves.
	subsampledBands = backend.FeatureBands / backend.Subsampling
)

// ShapeOf reads the network's size off its tensors, and checks that every tensor
// is there and has the dimensions which that size calls for.
func ShapeOf(tensors Tensors) (Shape, error) {
	var err error
	outputs := func(name string) int {
		if shape := tensors[name].Shape; len(shape) > 0 && shape[0] > 0 {
			return shape[0]
		}
		err = cmp.Or(err, fmt.Errorf("tensor %s is missing or empty", name))
		return 0
	}
	layers := func(pattern string) (n int) {
		for outputs(fmt.Sprintf(pattern, 0)); tensors[fmt.Sprintf(pattern, n)].Shape != nil; {
			n++
		}
		return n
	}
	s := Shape{
		Channels: outputs("encoder.subsampling.layers.0.weight"), Width: outputs("encoder.subsampling.linear.weight"),
		Hidden: outputs("encoder.layers.0.feed_forward1.linear1.weight"), Layers: layers("encoder.layers.%d.norm_out.weight"),
		SearchWidth: outputs("encoder_projector.weight"), SearchLayers: layers("decoder.lstm.weight_ih_l%d"),
		Tokens: outputs("decoder.embedding.weight"),
	}
	s.Durations = outputs("joint.head.weight") - s.Tokens
	if err == nil {
		err = s.check(tensors)
	}
	if err != nil {
		return Shape{}, err
	}
	return s, nil
}

func (s Shape) check(tensors Tensors) error {
	for _, width := range []int{s.Channels, s.Hidden, s.SearchWidth} {
		if width%backend.HeadSize != 0 {
			return fmt.Errorf("a layer is %d wide, which is not a multiple of %d", width, backend.HeadSize)
		}
	}
	if s.Width%backend.WideHeadSize != 0 || s.Width > maxWidth {
		return fmt.Errorf("the network is %d wide, not a multiple of %d up to %d", s.Width, backend.WideHeadSize, maxWidth)
	}
	if s.Durations < 1 {
		return errors.New("the network predicts no durations: only Parakeet TDT can be run")
	}
	layout := s.layout()
	for _, name := range slices.Sorted(maps.Keys(layout)) {
		if got, ok := tensors[name]; !ok {
			return fmt.Errorf("tensor %s is missing", name)
		} else if !slices.Equal(got.Shape, layout[name]) {
			return fmt.Errorf("tensor %s has the shape %v, not %v", name, got.Shape, layout[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		if layout[name] == nil && !strings.HasSuffix(name, ".num_batches_tracked") {
			return fmt.Errorf("tensor %s has no place in a Parakeet network of %d layers", name, s.Layers)
		}
	}
	return nil
}

// layout gives the dimensions of each tensor of a network of this shape.
func (s Shape) layout() map[string][]int {
	all := map[string][]int{}
	add := func(name string, shape ...int) { all[name] = shape }
	affine := func(name string, shape ...int) {
		add(name+".weight", shape...)
		add(name+".bias", shape[0])
	}
	for _, filter := range filterNames {
		affine(filter, s.Channels, 1, 3, 3)
	}
	for _, mixer := range mixerNames {
		affine(mixer, s.Channels, s.Channels, 1, 1)
	}
	affine("encoder.subsampling.linear", s.Width, s.Channels*subsampledBands)
	for i := range s.Layers {
		block := fmt.Sprintf("encoder.layers.%d.", i)
		for _, norm := range []string{"norm_feed_forward1", "norm_self_att", "norm_conv", "conv.norm", "norm_feed_forward2", "norm_out"} {
			affine(block+norm, s.Width)
		}
		for _, half := range []string{"feed_forward1", "feed_forward2"} {
			add(block+half+".linear1.weight", s.Hidden, s.Width)
			add(block+half+".linear2.weight", s.Width, s.Hidden)
		}
		for _, part := range []string{"q", "k", "v", "o", "relative_k"} {
			add(block+"self_attn."+part+"_proj.weight", s.Width, s.Width)
		}
		add(block+"self_attn.bias_u", s.Width/backend.WideHeadSize, backend.WideHeadSize)
		add(block+"self_attn.bias_v", s.Width/backend.WideHeadSize, backend.WideHeadSize)
		add(block+"conv.pointwise_conv1.weight", 2*s.Width, s.Width, 1)
		add(block+"conv.depthwise_conv.weight", s.Width, 1, backend.FilterTaps)
		add(block+"conv.norm.running_mean", s.Width)
		add(block+"conv.norm.running_var", s.Width)
		add(block+"conv.pointwise_conv2.weight", s.Width, s.Width, 1)
	}
	affine("encoder_projector", s.SearchWidth, s.Width)
	add("decoder.embedding.weight", s.Tokens, s.SearchWidth)
	for i := range s.SearchLayers {
		for _, side := range []string{"ih", "hh"} {
			add(fmt.Sprintf("decoder.lstm.weight_%s_l%d", side, i), 4*s.SearchWidth, s.SearchWidth)
			add(fmt.Sprintf("decoder.lstm.bias_%s_l%d", side, i), 4*s.SearchWidth)
		}
	}
	affine("decoder.decoder_projector", s.SearchWidth, s.SearchWidth)
	affine("joint.head", s.Tokens+s.Durations, s.SearchWidth)
	return all
}

// The subsampling's convolutions are numbered along with the ReLUs between them.
var (
	filterNames = [...]string{"encoder.subsampling.layers.0", "encoder.subsampling.layers.2", "encoder.subsampling.layers.5"}
	mixerNames  = [...]string{"encoder.subsampling.layers.3", "encoder.subsampling.layers.6"}
)
