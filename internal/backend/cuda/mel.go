package cuda

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/internal/backend"
	"github.com/whisper/whisper/kernels"
)

// A clip on the card is these words, then its samples.
const (
	clipSamples = iota
	clipFrames
	clipGivenPeak
	// clipOwnPeak is the greatest log power plus peakBias, whose bits order as a U32.
	clipOwnPeak
	clipHeaderWords
)

// melState is the memory of LogMel.
type melState struct {
	clips, powers *gpu.Tensor
	banks         map[int]melBank
}

// melBank is the constants of a spectrumKernel.
type melBank struct {
	taps  int
	table *gpu.Tensor
}

// LogMel writes each clip's spectrogram to out.
func (d *Device) LogMel(out backend.Buffer, frames int, clips []backend.Clip) {
	if !d.begin(false, nil) {
		return
	}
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
	for i, clip := range clips {
		samples := clip.Samples[:min(len(clip.Samples), shape.clipWords()-clipHeaderWords)]
		header, _ := binary.Append(nil, binary.LittleEndian, [clipHeaderWords]uint32{
			clipSamples: uint32(len(samples)), clipFrames: uint32(min(clip.Frames, frames)), clipGivenPeak: math.Float32bits(clip.Peak),
		})
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(samples))), 4*len(samples))
		d.stream.UploadFunc(stored.View(4*i*shape.clipWords(), kernels.Int32, clipHeaderWords+len(samples)), func(part []byte, offset int) {
			if offset == 0 {
				copy(part[copy(part, header):], bytes)
			} else {
				copy(part, bytes[offset-len(header):])
			}
		})
	}
	d.stream.Launch(spectrumKernel{shape, bank.taps}, kernels.Grid{roundUp(frames, blockFrames) / blockFrames, len(clips), 1}, powers, stored, bank.table)
	d.stream.Launch(floorKernel{shape}, kernels.Grid{roundUp(frames*shape.bands/2, floorThreads) / floorThreads, len(clips), 1}, target.Tensor, powers, stored)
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
