package model

import "github.com/whisper/whisper/backend"

// Encode runs the encoder on each clip, and keeps the keys and values that the
// decoder attends to as window windows[i].
func (b *Batch) Encode(clips []backend.Clip, windows []int) {
	for len(clips) > 0 {
		n := min(len(clips), b.encoderWindows)
		b.encode(clips[:n], windows[:n])
		clips, windows = clips[n:], windows[n:]
	}
}

func (b *Batch) encode(clips []backend.Clip, windows []int) {
	d, n := b.device, len(clips)
	d.LogMel(b.mel, 2*b.shape.AudioPositions, clips)
	b.show("mel", 0, b.mel)
	d.Repeat(b.audio.stream, n, func() { b.encodeMel(n) })
	for i, layer := range b.decoder {
		d.Linear(backend.Linear{In: b.audio.mixed, Weights: layer.keyValue, Rows: n * b.shape.AudioPositions, Cache: b.layers[i].cross, Entries: windows})
	}
}

// encodeMel takes n windows from their spectrograms to the encoder's output.
func (b *Batch) encodeMel(n int) {
	d, x := b.device, b.audio
	frames, rows := 2*b.shape.AudioPositions, n*b.shape.AudioPositions

	d.Conv(backend.Conv{Out: b.conv, In: b.mel, Weights: b.conv1, Windows: n, Frames: frames, Stride: 1})
	d.Conv(backend.Conv{Out: x.stream, In: b.conv, Weights: b.conv2, Windows: n, Frames: frames, Stride: 2, Add: b.audioPositions})
	b.show("encoder.in", 0, x.stream)

	for i, layer := range b.encoder {
		d.Linear(backend.Linear{Out: x.query, In: x.stream, Weights: layer.qkv, Rows: rows, Cache: b.audioCache})
		d.Attention(x.mixed, x.query, b.audioCache, n)
		d.Linear(backend.Linear{Out: x.stream, In: x.mixed, Weights: layer.out, Rows: rows, Accumulate: true})
		layer.mlp(d, x, rows)
		b.show("encoder", i, x.stream)
		if !b.pauseAfter(i) {
			return
		}
	}
	d.Norm(x.mixed, x.stream, b.encoderNorm, rows)
	b.show("encoder.out", 0, x.mixed)
}

func (w block) mlp(d backend.Ops, x buffers, rows int) {
	d.Linear(backend.Linear{Out: x.hidden, In: x.stream, Weights: w.up, Rows: rows, GELU: true})
	d.Linear(backend.Linear{Out: x.stream, In: x.hidden, Weights: w.down, Rows: rows, Accumulate: true})
}
