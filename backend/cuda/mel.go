package cuda

import (
	"cmp"
	"encoding/binary"
	"math"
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

// melState is the memory of LogMel and Features.
type melState struct {
	clips, powers *gpu.Tensor
	banks         map[spectrum]melBank
	// uploads brings a pass's samples while the pass before it runs.
	uploads       *gpu.Stream
	arrived, read *gpu.Event
}

func newMelState(card *gpu.Device) (m melState, err error) {
	var errs [3]error
	m.banks = map[spectrum]melBank{}
	m.uploads, errs[0] = card.NewStream()
	m.arrived, errs[1] = card.NewEvent()
	m.read, errs[2] = card.NewEvent()
	return m, cmp.Or(errs[:]...)
}

// LogMel writes each clip's spectrogram to out.
func (d *Device) LogMel(out backend.Buffer, frames int, clips []backend.Clip) {
	target := out.(*buffer)
	shape := melShape{frames: frames, bands: target.Columns()}
	hann := func(n float64) float64 { return 0.5 - 0.5*math.Cos(2*math.Pi*n/backend.FrameSize) }
	bank := d.melBank(spectrum{points: 20, phases: 20, bands: shape.bands}, hann, audio.MelFilters)
	// Room for as many clips as the buffer takes spares growing later.
	d.withClips(target, target.Rows()/frames*shape.clipWords(), shape, clips, func(stream *gpu.Stream, stored, powers *gpu.Tensor) {
		stream.Launch(spectrumKernel{frames, bank.spectrum}, spectrumGrid(frames, len(clips)), powers, stored, bank.table)
		stream.Launch(floorKernel{shape}, kernels.Grid{quant.CeilDiv(frames*shape.bands/2, floorThreads), len(clips), 1}, target.written(target.Rows(), nil), powers, stored)
	})
}

// withClips brings clips to the card, in so many words at most, for kernels that read them. Those get an F32 for each of target's elements.
func (d *Device) withClips(target *buffer, words int, shape melShape, clips []backend.Clip, launch func(stream *gpu.Stream, stored, powers *gpu.Tensor)) {
	if d.failed() {
		return
	}
	d.closeFill()
	stored, err := d.grow(&d.mel.clips, words)
	d.fail(err)
	powers, err := d.grow(&d.mel.powers, target.Rows()*shape.bands)
	if d.fail(err); d.failed() {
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
	launch(stream, stored, powers)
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
