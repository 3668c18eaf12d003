package models

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

func TestMeasuredWeightsAreKnownInTheirExactFormats(t *testing.T) {
	original := mustOpen(t, testenv.Model(t, "base"))
	if original.Padding == (model.Padding{}) {
		t.Fatalf("base has the signature %s, which is not listed", signature(original.Tensors))
	}
	for format, want := range map[quant.Type]model.Padding{quant.F16: original.Padding, quant.Q80: original.Padding, quant.Q50: {}} {
		path := write(t, filepath.Join(t.TempDir(), "any.bin"), toGGML(t, original, format))
		if got := mustOpen(t, path).Padding; got != want {
			t.Errorf("in %s it has the padding %+v, want %+v", format, got, want)
		}
	}
}

func TestTuningOneMatrixChangesTheSignature(t *testing.T) {
	const name = "decoder.blocks.1.cross_attn.value.weight"
	tuned := maps.Clone(smallTensors())
	values := tuned[name].Float32s()
	for i := range values {
		values[i] += 0.001
	}
	tuned[name] = quant.FromFloat32(values, tuned[name].Shape...)
	if signature(tuned) == signature(smallTensors()) {
		t.Error("the signature is the same")
	}
	if got := mustOpen(t, writeFolder(t, smallFiles())).Padding; got != (model.Padding{}) {
		t.Errorf("weights that were never measured have the padding %+v", got)
	}
}
