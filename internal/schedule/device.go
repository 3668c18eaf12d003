package schedule

import (
	"cmp"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/tokenizer"
)

// Batch is what the queue needs of a model.Batch.
type Batch interface {
	backend.Slots
	Encode(clips []backend.Clip, windows []int)
	Feed(inputs []model.Input)
	Step(rows []backend.Row, steps int)
	Wait() error
}

// Device is a network on a device, as the queue sees it.
type Device struct {
	backend.Info
	// Size is how many windows are to run side by side.
	Size     int
	Allocate func(windows, slots int) (Batch, error)
}

// NewDevice returns a network as a Device. A size of 0 is what its memory has room for.
func NewDevice(network *model.Network, special tokenizer.Special, heads []model.Head, size int) Device {
	vocabulary := backend.Vocabulary{
		Size: int(special.Size), Blank: int(special.Blank), End: int(special.End),
		FirstLanguage: int(special.FirstLanguage), Languages: int(special.Languages),
		NoSpeech: int(special.NoSpeech), NoTimes: int(special.NoTimes), FirstTime: int(special.FirstTime),
	}
	info := network.Device()
	return Device{info, cmp.Or(size, sizeFor(network.Shape(), len(heads), info)), func(windows, slots int) (Batch, error) {
		made, err := network.NewBatch(model.BatchOptions{Windows: windows, Slots: slots, AlignmentHeads: heads, Vocabulary: vocabulary})
		if err != nil {
			return nil, err
		}
		return networkBatch{made, made.Slots}, nil
	}}
}

// sizeFor returns how many windows fit the device's memory, up to 64.
func sizeFor(shape model.Shape, alignmentHeads int, info backend.Info) int {
	const f32, most = 4, 64
	width, audioRows, textRows := int64(shape.Width), int64(shape.AudioPositions), int64(shape.TextPositions)
	encoder := int64(info.EncoderWindows) * audioRows * (int64(shape.EncoderHidden) + 7*width) * f32
	cached := 2 * int64(shape.DecoderLayers) * width
	entry, slot := cached*audioRows*int64(info.CacheBytes), (cached+int64(alignmentHeads)*audioRows)*textRows*f32
	size := most
	for size > 1 && encoder+int64(size+spare(info, size))*entry+int64(size)*slot > info.Memory {
		size--
	}
	return size
}

// spare returns how many windows a batch of that size holds besides those that run.
func spare(info backend.Info, size int) int { return min(info.SpareWindows, size/2) }

// networkBatch joins a model.Batch to its slots.
type networkBatch struct {
	*model.Batch
	backend.Slots
}

func (b networkBatch) Free() { b.Batch.Free() }
