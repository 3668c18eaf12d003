package speakers

import (
	"context"
	"sync"

	"github.com/whisper/whisper/model/voice"
)

const (
	stepSamples  = windowStep * voice.FrameHop
	blockSamples = (blockWindows-1)*stepSamples + voice.WindowSamples
)

// Heard is what a recording's voices leave behind: a few MB an hour.
type Heard struct {
	// pieces are in order of time and do not overlap. Each is part of one of the phrases.
	pieces  []piece
	phrases []*phrase
	// hushes are where pieces are too quiet to be part of a turn.
	hushes []span
}

// Listener hears one recording. One that is not finished needs no closing.
type Listener struct {
	networks *Networks
	ctx      context.Context
	tasks    sync.WaitGroup

	tape
	// begun counts the windows that the segmenter has been given, and pending has their blocks that the tape lacks.
	begun   int
	pending []chan [][][7]float32
	// cutTo is the frame up to which there are pieces.
	cutTo int
	heard Heard
}

// Listen starts on a recording.
func (n *Networks) Listen(ctx context.Context) *Listener { return &Listener{networks: n, ctx: ctx} }

// Write takes the next samples. It waits while the networks are behind, and fails only if the context ends.
func (l *Listener) Write(samples []float32) error {
	for len(samples) > 0 && l.ctx.Err() == nil {
		n := min(len(samples), l.begun*stepSamples+blockSamples-l.end())
		l.samples, samples = append(l.samples, samples[:n]...), samples[n:]
		if l.end() == l.begun*stepSamples+blockSamples {
			l.segment(blockWindows)
		}
		if len(l.pending) > l.networks.ahead {
			l.advance()
		}
	}
	return l.ctx.Err()
}

// Finish waits for the networks.
func (l *Listener) Finish() (*Heard, error) {
	windows := 1 + (max(l.end()-voice.WindowSamples, 0)+stepSamples-1)/stepSamples
	if windows > l.begun && l.end() > 0 {
		l.segment(windows - l.begun)
	}
	for len(l.pending) > 0 && l.ctx.Err() == nil {
		l.advance()
	}
	if l.ctx.Err() == nil {
		l.frames = l.frames[:max(0, min(len(l.frames), (l.end()-voice.FrameField)/voice.FrameHop+1-l.first))]
		l.measure(l.first + len(l.frames))
		l.cut(l.first + len(l.frames))
	}
	l.tasks.Wait()
	return &l.heard, l.ctx.Err()
}

// start runs a task once there is room for it.
func (l *Listener) start(task func()) {
	select {
	case l.networks.busy <- struct{}{}:
		l.tasks.Go(func() {
			defer func() { <-l.networks.busy }()
			task()
		})
	case <-l.ctx.Done():
	}
}

// segment starts on the next windows. The last of a recording is filled up with silence.
func (l *Listener) segment(count int) {
	windows, result := make([][]float32, count), make(chan [][][7]float32, 1)
	for i := range windows {
		rest := l.samples[(l.begun+i)*stepSamples-l.first*voice.FrameHop:]
		if len(rest) < voice.WindowSamples {
			rest = append(make([]float32, 0, voice.WindowSamples), rest...)
		}
		windows[i] = rest[:voice.WindowSamples]
	}
	l.begun, l.pending = l.begun+count, append(l.pending, result)
	l.start(func() { result <- l.networks.classes(windows) })
}

// advance puts the oldest block on the tape, and cuts the frames that no later window can change.
func (l *Listener) advance() {
	select {
	case block := <-l.pending[0]:
		l.pending = l.pending[1:]
		for _, window := range block {
			l.add(window)
		}
	case <-l.ctx.Done():
		return
	}
	// Only the last block leaves none pending. It may be mostly filling, so Finish cuts it.
	if settled := l.windows * windowStep; len(l.pending) > 0 {
		l.measure(settled)
		l.cut(l.bestPause(settled-5*second, settled-hushReach))
		l.forget(l.cutTo - hushReach)
	}
}

// cut makes pieces of the frames up to an end, and starts on their prints.
func (l *Listener) cut(end int) {
	within := span{l.cutTo, end}
	pieces := l.pieces(within)
	phrases, clips := l.phrases(pieces, within)
	l.heard.pieces, l.heard.phrases = append(l.heard.pieces, pieces...), append(l.heard.phrases, phrases...)
	l.heard.hushes, l.cutTo = append(l.heard.hushes, l.hushes(within)...), end
	for _, clip := range clips {
		l.start(func() { clip.sound.take(clip.samples, l.networks.print) })
	}
}
