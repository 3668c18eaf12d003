//go:build transformers

package model_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/kernels"
)

// TestMatchesTransformers compares with what tools/random_checkpoints.py or foreign_checkpoints.py saved in
// the folder WHISPER_TEST_CHECKPOINTS. docs/internals/testing.md lists its other settings.
func TestMatchesTransformers(t *testing.T) {
	folder := os.Getenv("WHISPER_TEST_CHECKPOINTS")
	paths, err := filepath.Glob(filepath.Join(folder, "*", "expected.safetensors"))
	if check(t, err); len(paths) == 0 {
		t.Fatalf("WHISPER_TEST_CHECKPOINTS is %q, which holds no checkpoints", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) { matchTransformers(t, path) })
	}
}

func matchTransformers(t *testing.T, path string) {
	device, tolerance := chosenDevice(t)
	r := newRunner(t, device, filepath.Dir(path))
	results := readResults(t, path)

	var output backend.Buffer
	r.Observe(func(name string, _ int, buffer backend.Buffer) {
		if name == "encoder.out" {
			output = buffer
		}
	})
	// transformers reflects the end of a full window too.
	samples := result[float32](t, results, "samples")
	end := slices.Clone(samples[len(samples)-1-backend.FrameSize/2 : len(samples)-1])
	slices.Reverse(end)
	r.encode(append(samples, end...))
	want := result[float32](t, results, "encoder.out")
	compare(t, "encoder.out", r.download(output, len(want)), want, tolerance)

	tokens, want := result[int32](t, results, "tokens"), result[float32](t, results, "logits")
	for _, perPass := range []int{64, 5, 1} {
		got := r.logits(tokens, perPass) // of which CTranslate2 shows only those after the prompt
		compare(t, fmt.Sprintf("logits, %d tokens a pass", perPass), got[max(0, len(got)-len(want)):], want, tolerance)
	}
}

// chosenDevice opens the device that the environment names, and returns the error to allow it.
func chosenDevice(t *testing.T) (device backend.Device, tolerance float64) {
	t.Helper()
	precision, level := os.Getenv("WHISPER_TEST_PRECISION"), os.Getenv("WHISPER_TEST_KERNELS")
	var err error
	switch name := os.Getenv("WHISPER_TEST_DEVICE"); name {
	case "", "cpu":
		precision = cmp.Or(precision, "f32")
		device, err = cpu.New(cpu.Options{Precision: cpu.Precision(precision), Level: level})
	case "cuda":
		precision = cmp.Or(precision, "f16")
		device, err = cuda.New(cuda.Options{Precision: cuda.Precision(precision), Tier: tierNamed(t, level)})
	default:
		err = fmt.Errorf("WHISPER_TEST_DEVICE is %q, not cpu or cuda", name)
	}
	check(t, err)
	tolerance = map[string]float64{"f32": 1e-4, "f16": 1e-2, "int8": 1e-1}[precision]
	if given := os.Getenv("WHISPER_TEST_TOLERANCE"); given != "" {
		tolerance, err = strconv.ParseFloat(given, 64)
		check(t, err)
	}
	return device, tolerance
}

func tierNamed(t *testing.T, name string) kernels.Tier {
	t.Helper()
	tier, ok := map[string]kernels.Tier{"": 0, "wmma": kernels.WMMA, "mma": kernels.MMA, "wgmma": kernels.WGMMA}[name]
	if !ok {
		t.Fatalf("WHISPER_TEST_KERNELS is %q, not wmma, mma or wgmma", name)
	}
	return tier
}
