// Package card runs the speaker networks' ops on an NVIDIA card, for many clips at a time.
// Tensors and weights are f16, and sums f32 but for the LSTMs' short ones.
package card

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// Room is the size of a buffer, in values, that holds 20 of the segmenter's windows or two minutes of voices.
const Room = 32_000_000

const maxClips = 1024

var (
	errClosed    = errors.New("the card has been closed")
	errNotFinite = errors.New("a result is beyond the range of f16")
)

// Device keeps its first error, and returns it from every later Run.
type Device struct {
	card *gpu.Device
	room int
	// store is where the next weights go.
	store *gpu.Tensor

	// turn is a lock on the worker and err, which a call stops waiting for once another's pass has served it.
	turn   chan struct{}
	worker worker
	err    error

	mutex   sync.Mutex
	waiting []*call
}

// call is one clip of a Run. Its result and err are set when done is closed.
type call struct {
	pass         *ops.Pass
	clip, result []float32
	err          error
	done         chan struct{}
}

// Open starts a device whose buffers have room for so many values.
func Open(options gpu.Options, room int) (*Device, error) {
	card, err := gpu.Open(options)
	if err != nil {
		return nil, err
	}
	d := &Device{card: card, room: room, turn: make(chan struct{}, 1)}
	// Its many small kernels would otherwise wait behind the large ones of a transcription.
	if d.worker.stream, d.err = card.NewUrgentStream(); d.err == nil {
		d.worker.lengths = d.allocate(kernels.Int32, maxClips)
		for i := range d.worker.buffers {
			d.worker.buffers[i] = d.allocate(kernels.F16, room)
		}
	}
	if d.err != nil {
		return nil, errors.Join(d.err, card.Close())
	}
	return d, nil
}

func (d *Device) allocate(t kernels.Type, size int) *gpu.Tensor {
	tensor, err := d.card.NewTensor(t, size)
	d.err = cmp.Or(d.err, err)
	return tensor
}

// Close waits for the pass that runs, and frees the card.
func (d *Device) Close() error {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	card := d.card
	if d.card, d.err = nil, cmp.Or(d.err, errClosed); card == nil {
		return nil
	}
	_ = d.worker.stream.Wait() // for the weights, if no pass has run
	return card.Close()
}

// Run adds the clips to those that wait, and runs passes until others or itself have served them.
func (d *Device) Run(pass *ops.Pass, clips [][]float32) ([][]float32, error) {
	calls, results := make([]*call, len(clips)), make([][]float32, len(clips))
	for i, clip := range clips {
		if len(clip)*pass.Growth > d.room {
			return nil, fmt.Errorf("the card has no room for a clip of %d frames", len(clip)/pass.Bands)
		}
		calls[i] = &call{pass: pass, clip: clip, done: make(chan struct{})}
	}
	d.mutex.Lock()
	d.waiting = append(d.waiting, calls...)
	d.mutex.Unlock()
	for i := 0; i < len(calls); {
		select {
		case <-calls[i].done:
			if calls[i].err != nil {
				return nil, calls[i].err
			}
			results[i] = calls[i].result
			i++
		case d.turn <- struct{}{}:
			d.serve(d.gather())
			<-d.turn
		}
	}
	return results, nil
}

// gather takes the oldest call, and as many more of its pass as there is room for.
func (d *Device) gather() (calls []*call) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	longest := 0
	d.waiting = slices.DeleteFunc(d.waiting, func(c *call) bool {
		length := max(longest, len(c.clip))
		if len(calls) > 0 && (c.pass != calls[0].pass || len(calls) == maxClips || (len(calls)+1)*length*c.pass.Growth > d.room) {
			return false
		}
		calls, longest = append(calls, c), length
		return true
	})
	return calls
}

func (d *Device) serve(calls []*call) {
	if len(calls) == 0 {
		return
	}
	var results []float32
	if d.err == nil {
		group := make(ops.Group, len(calls))
		for i, c := range calls {
			group[i] = c.clip
		}
		results, d.err = d.worker.run(calls[0].pass, group)
	}
	if slices.ContainsFunc(results, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
		d.err = cmp.Or(d.err, errNotFinite)
	}
	size := len(results) / len(calls)
	for i, c := range calls {
		c.result, c.err = results[i*size:][:size:size], d.err
		close(c.done)
	}
}
