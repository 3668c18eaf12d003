package model

import "github.com/whisper/whisper/backend"

// pausing is the state of the encoder passes that may be held up.
type pausing struct {
	// pause belongs to the pass that is running, if that may be held up.
	pause func(done float64) bool
	// streams are those that no pass is using.
	streams []backend.Buffer
}

// EncodePausing is Encode for one clip, on a device that runs all ops in one order. After each layer it
// calls pause with the share that is done. Until that returns, the batch is free for any work, other
// passes included. If it returns false, the other layers are left out and the window holds nothing of use.
func (b *Batch) EncodePausing(clip backend.Clip, window int, pause func(done float64) bool) {
	b.pause = pause
	b.encode([]backend.Clip{clip}, []int{window})
	b.pause = nil
}

// pauseAfter reports whether the pass is to go on. All that it has between two layers is its
// stream, so the batch gets another meanwhile. Without memory for that, the pass does not pause.
func (b *Batch) pauseAfter(layer int) bool {
	pause, own := b.pause, b.audio.stream
	if pause == nil {
		return true
	}
	if len(b.streams) == 0 {
		made, err := b.device.NewBuffer(backend.BufferSpec{Role: backend.Residual, Rows: b.encoderWindows * b.shape.AudioPositions, Cols: b.shape.Width})
		if err != nil {
			return true
		}
		b.made.Add(made)
		b.streams = append(b.streams, made)
	}
	b.pause, b.audio.stream, b.streams = nil, b.streams[0], b.streams[1:]
	goOn := pause(float64(layer+1) / float64(len(b.encoder)+1))
	b.pause, b.audio.stream, b.streams = pause, own, append(b.streams, b.audio.stream)
	return goOn
}
