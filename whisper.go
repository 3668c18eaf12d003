// Package whisper turns speech into text with OpenAI's Whisper models or NVIDIA's Parakeet, on a
// GPU or on the CPU, without cgo.
//
// Load a Model once, then call Transcribe from as many goroutines as there are
// recordings: they share the device's batches, and no result depends on the others.
package whisper

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/internal/speakers"
	"github.com/whisper/whisper/models"
)

var (
	// ErrInvalid is matched by errors that lie in the Options, the Request or the
	// model's name, as opposed to the audio, the network or the machine.
	ErrInvalid = request.ErrInvalid
	// ErrAudio is matched by the error for a recording or a Source that cannot be read: it is no audio, is
	// damaged, or is in a format that needs an ffmpeg which is not there. A failure of the disk does not match.
	ErrAudio = errors.New("the audio cannot be read")
	// ErrDevice is matched by the error of work that the device failed at, even after it was
	// opened again. Unless Model.Err is set, other work may still succeed.
	ErrDevice = schedule.ErrDevice
)

// Options say where and how a model runs. The zero value gives the defaults.
type Options struct {
	// Device is "auto" (the default), "cpu", "cuda", "cuda:N", "vulkan" or "vulkan:N". Only "auto" falls back to the CPU.
	Device string
	// Precision is "auto" (the default), "f32", "f16", "int8" or "fp8". Only the CPU has f32, only a card f16,
	// and only the GPU tier wgmma fp8. Vulkan has f16 alone.
	Precision string
	// Threads is how many threads compute on the CPU. The default is one for each core.
	Threads int
	// BatchSize is how many windows are decoded side by side. The default follows from the device's memory.
	BatchSize int
	// GPUTier and CPULevel force a set of kernels in place of the best one that the device can run.
	GPUTier, CPULevel string
	// Cache is the folder for downloads, weights packed for the CPU and Vulkan's kernels. It is made if need be.
	// The default is Hugging Face's own, which HF_HOME moves.
	Cache string
	// Adapter is the folder of a LoRA adapter from PEFT, which is merged into the weights as they load.
	// The empty name is then the model that it was trained on.
	Adapter string

	// Notice, if set, is told of what is no error, such as a damaged frame that was
	// skipped or a batch that had to shrink. Several goroutines may call it at once.
	Notice func(message string)
	// Download, if set, follows the download of a model.
	Download func(models.Progress)
}

func (o Options) forModels() models.Options {
	return models.Options{Adapter: o.Adapter, Cache: o.Cache, Progress: o.Download, Warn: o.Notice}
}

// Model is a Whisper or Parakeet model on a device. It is safe for concurrent use.
//
// If the device fails, the model opens it again and redoes the windows that were running. If
// a card that "auto" chose fails twice in a row, the model moves to the CPU.
type Model struct {
	options Options
	spec    request.Model
	queue   *schedule.Queue
	placed  atomic.Pointer[placement]

	// speakersTurn is a lock on the loading of speakers, whose wait a context can end.
	speakersTurn chan struct{}
	speakers     atomic.Pointer[speakers.Networks]
}

// Info describes a loaded model.
type Info struct {
	// Name is the model's name, as transcripts give it.
	Name string
	// Device names the processor or the card, and the kernels that run on it.
	Device string
	// PassedOver says why the device "auto" did not take a GPU.
	PassedOver error
	// BatchSize is how many windows are decoded side by side.
	BatchSize int
}

// Load puts a model on a device, and downloads it first if need be. The name is a
// size such as "base", "parakeet", a Hugging Face id, a folder, or a .bin or .pt file. The empty
// name is DefaultModel. The context only bounds the loading.
func Load(ctx context.Context, name string, options Options) (*Model, error) {
	placed, err := place(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return start(placed, options), nil
}

func start(placed *placement, options Options) *Model {
	m := &Model{options: options, spec: placed.spec, speakersTurn: make(chan struct{}, 1)}
	m.placed.Store(placed)
	m.queue = schedule.New(placed.batches, schedule.Options{Reopen: m.reopen, Resized: func(from, to int) {
		if to < from {
			m.notify("%s has no room for a batch of %d windows: going on with %d", m.Info().Device, from, to)
		} else {
			m.notify("%s has room for a batch of %d windows again", m.Info().Device, to)
		}
	}})
	return m
}

func (m *Model) notify(format string, args ...any) { m.options.notify(format, args...) }

func (o Options) notify(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(fmt.Sprintf(format, args...))
	}
}

// Info describes the model, on the device that it is on now.
func (m *Model) Info() Info { return m.placed.Load().Info }

// Err returns nil while the model can do work. It matches ErrDevice once the device has failed for good.
func (m *Model) Err() error { return m.queue.Err() }

// Close frees the model and its device. Transcriptions that are still running fail.
func (m *Model) Close() error {
	m.queue.Close()
	return errors.Join(m.speakers.Load().LeaveCard(), m.placed.Load().close())
}
