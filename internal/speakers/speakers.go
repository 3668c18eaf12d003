// Package speakers finds who said what. It takes samples, and then words:
//
//	samples -> frames -> pieces -> prints  ...  words -> clusters -> a speaker for each piece and word
//
// A Listener runs the two networks while the audio is transcribed, and keeps no samples. What it has Heard
// is clustered once the words are known.
package speakers

import (
	"context"
	"errors"
)

// Why a voice cannot be known by a sample.
var (
	ErrNoSpeech = errors.New("holds too little speech")
	ErrCrowded  = errors.New("holds more than one voice")
)

// Known is a voice with a name.
type Known struct {
	name  string
	voice *cluster
}

// Twin reports whether two samples of different names are so alike that either name could go to the voice.
func (k Known) Twin(other Known) bool {
	return k.name != other.name && k.voice.likeness(other.voice) > twinVoice
}

// Know takes the voice of a sample, in which others say little or nothing.
func (n *Networks) Know(ctx context.Context, name string, samples []float32) (Known, error) {
	l := n.Listen(ctx)
	if err := l.Write(samples); err != nil {
		return Known{}, err
	}
	heard, err := l.Finish()
	if err != nil {
		return Known{}, err
	}
	cast := newForest(heard.phrases).cast(0, nil)
	if len(cast) == 0 || cast[0].weight < leastKnown {
		return Known{}, ErrNoSpeech
	}
	if len(cast) > 1 && cast[1].weight > crowdedShare*cast[0].weight {
		return Known{}, ErrCrowded
	}
	return Known{name, cast[0].cluster}, nil
}
