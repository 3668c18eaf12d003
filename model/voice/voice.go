// Package voice has the two networks that tell who speaks: pyannote's segmentation 3.0, which finds speech
// and overlap, and CAM++, which makes a print of a voice.
//
// Any number of calls may run at once. On the CPU each computes on its own goroutine, and
// never fails. A card takes those that wait in one pass.
package voice

import (
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/model/voice/internal/card"
	"github.com/whisper/whisper/model/voice/internal/cpu"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// Device runs the networks. Both may share one, if they are loaded one after the other.
type Device = ops.Device

// Card is a Device that computes in f16. Once it has failed or is closed, all calls fail.
type Card = card.Device

// OnCPU takes the name of a CPU level, or "" for the best. If exact, every product is in f32. Most are otherwise in 8 bits.
func OnCPU(level string, exact bool) (Device, error) { return cpu.New(level, exact) }

// OnCard opens an NVIDIA card, which other work may share.
func OnCard(options gpu.Options) (*Card, error) { return card.Open(options, card.Room) }

func buffers() (first, second, third ops.Buffer) { return 0, 1, 2 }

func convolve(w ops.Worker, buffer ops.Buffer, x ops.Tensor, conv ops.Layer) ops.Tensor {
	y := ops.Output(w, buffer, x, conv)
	w.Conv(y, x, conv)
	return y
}

func linear(w ops.Worker, buffer ops.Buffer, x ops.Tensor, layer ops.Layer) ops.Tensor {
	y := ops.Output(w, buffer, x, layer)
	w.Linear(y, x, layer)
	return y
}
