package schedule

import (
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/model"
)

func TestBatchSizeFollowsMemory(t *testing.T) {
	large := model.Shape{Width: 1280, DecoderLayers: 32, EncoderHidden: 5120, AudioPositions: 1500, TextPositions: 448}
	for memory, want := range map[int64]int{0: 1, 8 << 30: 18, 70 << 30: 64} {
		if got := sizeFor(large, 10, backend.Info{Memory: memory, EncoderWindows: 8, CacheBytes: 2}); got != want {
			t.Errorf("%d bytes give a batch of %d, want %d", memory, got, want)
		}
	}
}

func TestTheCPUPauses(t *testing.T) {
	device, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, able := any(networkBatch{}).(pauser); !able || !pauses(device.Info()) || device.Close() != nil {
		t.Errorf("a short request would wait for a long one on %+v", device.Info())
	}
}
