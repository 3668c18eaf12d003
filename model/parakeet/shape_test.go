package parakeet_test

import (
	"strings"
	"testing"

	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/quant"
)

func TestShapeIsReadOffTheTensors(t *testing.T) {
	tensors := little.Random(1)
	tensors["encoder.layers.0.conv.norm.num_batches_tracked"] = quant.Tensor{}
	if got, err := parakeet.ShapeOf(tensors); err != nil || got != little {
		t.Errorf("got %+v, %v, want %+v", got, err, little)
	}
}

func TestOtherNetworksAreRefused(t *testing.T) {
	for _, c := range []struct {
		name  string
		shape []int
		want  string
	}{
		{"decoder.embedding.weight", nil, "decoder.embedding.weight is missing"},
		{"encoder.layers.1.conv.norm.running_var", nil, "running_var is missing"},
		{"encoder.layers.1.norm_out.weight", nil, "has no place"},
		{"encoder.layers.0.self_attn.q_proj.bias", []int{256}, "q_proj.bias has no place"},
		{"encoder.layers.0.self_attn.bias_u", []int{4, 64}, "not [2 128]"},
		{"encoder.subsampling.linear.weight", []int{256, 640}, "not [256 1024]"},
		{"encoder.subsampling.linear.weight", []int{192, 1024}, "192 wide"},
		{"joint.head.weight", []int{70, 64}, "no durations"},
	} {
		tensors := little.Random(1)
		if delete(tensors, c.name); c.shape != nil {
			tensors[c.name] = quant.Tensor{Shape: c.shape}
		}
		if _, err := parakeet.ShapeOf(tensors); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s as %v: got %v, want %q", c.name, c.shape, err, c.want)
		}
	}
}
