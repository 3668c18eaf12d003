package cuda_test

import (
	"errors"
	"flag"
	"fmt"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/conformance"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

var allWidths = flag.Bool("all-widths", false, "assemble the kernels of every Whisper size, not only of the widest")

// exercise runs every kind of pass that a batch of that many slots has.
func (n network) exercise(loaded *model.Network, slots int) error {
	batch, err := loaded.NewBatch(model.BatchOptions{Windows: slots, Slots: slots, AlignmentHeads: []model.Head{{}}, Vocabulary: n.vocabulary})
	if err != nil {
		return err
	}
	defer batch.Free()
	for windows := 1; windows <= min(slots, loaded.Device().EncoderWindows); windows++ {
		batch.Encode(make([]backend.Clip, windows), make([]int, windows))
	}
	for rows := 1; rows <= slots; rows++ {
		batch.Step(make([]backend.Row, rows), 1)
	}
	return batch.Wait()
}

// assembling returns a device whose kernels go through ptxas, on a typical card of the variant's tier that runs none of them.
func (v variant) assembling(t *testing.T) backend.Device {
	ptxas := testenv.Ptxas(t)
	v.Driver = gputest.New(gputest.Card{
		Capability: int(v.Tier.Target()), Memory: 80 << 30, Idle: true,
		Name: "GeForce", Multiprocessors: map[kernels.Tier]int{kernels.WMMA: 40, kernels.MMA: 108, kernels.WGMMA: 132}[v.Tier],
		Compiled: func(ptx string) { testenv.Assemble(t, ptxas, ptx) },
	})
	return must(v.open())
}

// assemble puts a network's kernels through ptxas.
func (n network) assemble(t *testing.T, v variant, slots ...int) {
	device := v.assembling(t)
	loaded, err := model.New(device, n.tensors())
	for _, slots := range slots {
		if err == nil {
			err = n.exercise(loaded, slots)
		}
	}
	if err := errors.Join(err, device.Close()); err != nil {
		t.Error(err)
	}
}

func TestKernelsAssembleWithoutSpills(t *testing.T) {
	size, widths := conformance.Full()[1], []int{1280}
	if *allWidths {
		widths = append(widths, 1024, 768, 512, 384)
	}
	for _, size.Width = range widths {
		n := networkOf(size, map[bool]int{false: 80, true: 128}[size.Width == widths[0]], 1)
		for _, v := range variants(kernels.WGMMA) {
			t.Run(fmt.Sprintf("%v/width=%d", v, size.Width), func(t *testing.T) { n.assemble(t, v, 1, 64) })
			if v.Precision == cuda.F16 && (v.Tier == kernels.WGMMA || *allWidths) {
				t.Run(fmt.Sprintf("%v/width=%d/q5_0", v, size.Width), func(t *testing.T) { n.quantized(quant.Q50).assemble(t, v, 64) })
			}
		}
	}
}
