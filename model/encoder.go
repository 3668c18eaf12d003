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
	var thin backend.Thinning
	if b.thins {
		thin = clips[0].Thin
	}
	kept := thin.Rows(b.shape.AudioPositions)
	d.LogMel(b.mel, 2*kept, clips)
	b.show("mel", 0, b.mel)
	d.Repeat(b.audio.stream, n, func() { b.encodeMel(n, kept, thin) })
	for i, layer := range b.decoder {
		d.Linear(backend.Linear{In: b.audio.mixed, Weights: layer.keyValue, Rows: n * kept, Cache: b.layers[i].cross, Entries: windows, Thin: thin})
	}
}

// encodeMel takes n windows of kept rows from their spectrograms to the encoder's output. Padding is the
// same everywhere until its position is added, so the convolutions need not know which of it is kept.
func (b *Batch) encodeMel(n, kept int, thin backend.Thinning) {
	d, x := b.device, b.audio
	frames, rows := 2*kept, n*kept

	d.Conv(backend.Conv{Out: b.conv, In: b.mel, Weights: b.conv1, Windows: n, Frames: frames, Stride: 1})
	d.Conv(backend.Conv{Out: x.stream, In: b.conv, Weights: b.conv2, Windows: n, Frames: frames, Stride: 2, Add: b.audioPositions, Thin: thin})
	b.show("encoder.in", 0, x.stream)

	for i, layer := range b.encoder {
		d.Linear(backend.Linear{Out: x.query, In: x.stream, Weights: layer.qkv, Rows: rows, Cache: b.audioCache, Thin: thin})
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
