package cuda_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/kernels"
)

func TestUnfitCardsAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		card    gputest.Card
		options cuda.Options
	}{
		"compute capability 6.1, and 7.0 is the least": {card: gputest.Card{Capability: 61}},
		"int8 needs the mma tier":                      {gputest.Card{Capability: 75}, cuda.Options{Precision: cuda.Int8}},
		"fp8 needs the wgmma tier":                     {options: cuda.Options{Precision: cuda.FP8}},
		"cannot run the wgmma tier":                    {gputest.Card{Capability: 90, DriverVersion: 11080}, cuda.Options{Tier: kernels.WGMMA}},
		"driver is too old: it supports CUDA 10.2":     {card: gputest.Card{DriverVersion: 10020}},
		"there is no GPU 1":                            {options: cuda.Options{Ordinal: 1}},
	} {
		c.options.Driver = gputest.New(c.card)
		if _, err := cuda.New(c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTooSmallACardStaysUsable(t *testing.T) {
	device, err := cuda.New(cuda.Options{Driver: gputest.New(gputest.Card{Memory: 1 << 20})})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := smallShape.decode(device, prompts); !errors.Is(err, backend.ErrOutOfMemory) {
		t.Errorf("loading gave %v", err)
	}
	_, err = device.NewBuffer(backend.BufferSpec{Role: backend.Residual, Rows: 1 << 10, Cols: 1 << 8})
	if err := errors.Join(err, device.Wait(), device.Close()); err != nil {
		t.Errorf("the failed load did not give all its memory back: %v", err)
	}
}

// Calls fail in turn, from loading the weights to the last step.
func TestAFailureMidwayIsReported(t *testing.T) {
	t.Run("whisper", func(t *testing.T) {
		failInTurn(t, func(device backend.Device) error {
			_, err := smallShape.decode(device, prompts)
			return err
		})
	})
	tensors := smallParakeet.Random(1)
	t.Run("parakeet", func(t *testing.T) {
		failInTurn(t, func(device backend.Device) error { return rehearse(device, tensors) })
	})
}

func failInTurn(t *testing.T, work func(backend.Device) error) {
	broken := errors.New("unspecified launch failure")
	for _, c := range []struct {
		op     gputest.Op
		stride int
		err    error
		want   string
	}{
		{gputest.Alloc, 5, gpu.ErrOutOfMemory, "out of"},
		{gputest.Launch, 19, broken, "kernel "},
		{gputest.Synchronize, 1, broken, broken.Error()},
	} {
		for before := 0; ; before += c.stride {
			reached, failure := false, gputest.FailOnce(c.op, before+1, c.err)
			card := gputest.Card{Idle: true, Fault: func(call gputest.Call) error {
				err := failure(call)
				reached = reached || err != nil
				return err
			}}
			device, err := cuda.New(cuda.Options{Driver: gputest.New(card)})
			if err != nil {
				t.Fatal(err)
			}
			if err = work(device); err == nil {
				err = device.Wait()
			}
			reported := reached // Close waits too
			if err := device.Close(); err != nil {
				t.Error(err)
			}
			if !reported && before > 0 {
				break
			}
			if !errors.Is(err, c.err) || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("a failure of %s after %d calls gave %v", c.op, before, err)
			}
		}
	}
}

// A batch that is granted must also run, however little memory it leaves.
func TestAGrantedBatchHasItsScratchMemory(t *testing.T) {
	refused := 0
	for memory := int64(4 << 20); ; memory += 256 << 10 {
		device, err := cuda.New(cuda.Options{Driver: gputest.New(gputest.Card{Memory: memory, Idle: true})})
		if err != nil {
			t.Fatal(err)
		}
		_, err = smallShape.decode(device, prompts)
		if closing := device.Close(); err == nil && closing == nil && refused > 0 {
			return
		}
		if refused++; !errors.Is(err, backend.ErrOutOfMemory) {
			t.Fatalf("with %d bytes, got %v and not a refusal", memory, err)
		}
	}
}

// Eight bits have no NaN of their own, and must not make a number of one.
func TestDamagedWeightsAreReported(t *testing.T) {
	t.Parallel()
	n := smallShape
	n.EncoderLayers, n.DecoderLayers, n.AudioPositions = 1, 1, 20
	for _, n.damaged = range []string{
		"encoder.conv1.weight", "encoder.blocks.0.attn.key.weight", "encoder.blocks.0.attn.out.weight", "encoder.blocks.0.mlp.0.weight",
		"decoder.blocks.0.cross_attn.key.weight", "decoder.blocks.0.mlp.2.weight", "decoder.token_embedding.weight",
	} {
		for _, capability := range []int{80, 90} {
			device := must(variant{Driver: gputest.New(gputest.Card{Capability: capability})}.open())
			if _, err := n.decode(device, prompts[:1]); !errors.Is(err, backend.ErrNotFinite) {
				t.Errorf("a NaN in %s gives %v on %s", n.damaged, err, device.Info().Name)
			}
			if err := device.Close(); err != nil {
				t.Error(err)
			}
		}
	}
}
