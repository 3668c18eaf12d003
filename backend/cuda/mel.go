package cuda

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// The clips of a pass go to the card as these words for each, then all their samples.
const (
	clipSamples = iota
	clipFrames
	clipGivenPeak
	// clipOwnPeak is the greatest log power plus peakBias, whose bits order as a U32.
	clipOwnPeak
	// clipStart is the index of the word that holds the first sample.
	clipStart
	clipHeaderWords = 8
)

// melState is the memory of LogMel.
type melState struct {
	clips, powers *gpu.Tensor
	banks         map[int]melBank
	// uploads brings a pass's samples while the pass before it runs.
	uploads       *gpu.Stream
	arrived, read *gpu.Event
}

func newMelState(card *gpu.Device) (m melState, err error) {
	var errs [3]error
	m.banks = map[int]melBank{}
	m.uploads, errs[0] = card.NewStream()
	m.arrived, errs[1] = card.NewEvent()
	m.read, errs[2] = card.NewEvent()
	return m, cmp.Or(errs[:]...)
}

// melBank is the constants of a spectrumKernel.
type melBank struct {
	taps  int
	table *gpu.Tensor
}

// LogMel writes each clip's spectrogram to out.
func (d *Device) LogMel(out backend.Buffer, frames int, clips []backend.Clip) {
	if d.failed() {
		return
	}
	d.closeFill()
	target := out.(*buffer)
	shape := melShape{frames: frames, bands: target.Columns()}
	// Room for as many clips as the buffer takes spares growing later.
	stored, err := d.grow(&d.mel.clips, target.Rows()/frames*shape.clipWords())
	d.fail(err)
	powers, err := d.grow(&d.mel.powers, target.Rows()*shape.bands)
	d.fail(err)
	bank := d.melBank(shape.bands)
	if d.failed() {
		return
	}
	stream := d.encoding()
	// A lone clip has nothing to gain from another stream, and is spared its memory.
	if len(clips) == 1 {
		uploadClips(stream, stored, shape, clips)
	} else {
		d.mel.uploads.After(d.mel.read)
		uploadClips(d.mel.uploads, stored, shape, clips)
		d.mel.uploads.Mark(d.mel.arrived)
		stream.After(d.mel.arrived)
	}
	stream.Launch(spectrumKernel{shape, bank.taps}, kernels.Grid{quant.CeilDiv(frames, blockFrames), len(clips), 1}, powers, stored, bank.table)
	stream.Launch(floorKernel{shape}, kernels.Grid{quant.CeilDiv(frames*shape.bands/2, floorThreads), len(clips), 1}, target.written(target.Rows(), nil), powers, stored)
	stream.Mark(d.mel.read)
}

func uploadClips(stream *gpu.Stream, to *gpu.Tensor, shape melShape, clips []backend.Clip) {
	words := len(clips) * clipHeaderWords
	sources := make([][]byte, 1, 1+len(clips))
	for _, clip := range clips {
		samples := clip.Samples[:min(len(clip.Samples), shape.clipWords()-clipHeaderWords)]
		for _, word := range [clipHeaderWords]uint32{
			clipSamples: uint32(len(samples)), clipFrames: uint32(min(clip.Frames, shape.frames)),
			clipGivenPeak: math.Float32bits(clip.Peak), clipStart: uint32(words),
		} {
			sources[0] = binary.LittleEndian.AppendUint32(sources[0], word)
		}
		sources = append(sources, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(samples))), 4*len(samples)))
		words += len(samples)
	}
	stream.UploadFunc(to.View(0, kernels.Int32, words), func(part []byte, offset int) {
		for _, source := range sources {
			part = part[copy(part, source[min(offset, len(source)):]):]
			offset = max(offset-len(source), 0)
		}
	})
}

// melBank returns the table that spectrumKernel describes.
func (d *Device) melBank(bands int) melBank {
	bank, known := d.mel.banks[bands]
	if known {
		return bank
	}
	var table []float32
	for i := range backend.FrameSize {
		table = append(table, float32(0.5-0.5*math.Cos(2*math.Pi*float64(i)/backend.FrameSize)))
	}
	for i := range radixBins * radix {
		sin, cos := math.Sincos(2 * math.Pi * float64(i/radix*(i%radix)) / backend.FrameSize)
		table = append(table, float32(cos), float32(sin))
	}
	filters := slices.Collect(slices.Chunk(audio.MelFilters(bands), audio.MelBins))
	starts := make([]int, bands)
	for band, filter := range filters {
		starts[band] = max(slices.IndexFunc(filter, func(w float32) bool { return w > 0 }), 0)
		for bin, weight := range filter {
			if weight > 0 {
				bank.taps = max(bank.taps, bin+1-starts[band])
			}
		}
	}
	for band := range starts {
		starts[band] = min(starts[band], audio.MelBins-bank.taps)
		table = append(table, float32(starts[band]))
	}
	for tap := range bank.taps {
		for band, filter := range filters {
			table = append(table, filter[starts[band]+tap])
		}
	}
	held := holding{device: d}
	bank.table = held.floats(table)
	d.fail(held.finish())
	d.mel.banks[bands] = bank
	return bank
}
