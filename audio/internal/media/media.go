// Package media is what the readers of containers and the codecs have in common.
package media

import (
	"errors"
	"math"
	"time"
)

// UnsupportedError names something that is not built in, and that ffmpeg may read.
type UnsupportedError string

func (u UnsupportedError) Error() string { return string(u) + " is not built in" }

// ErrCutOff ends a file that is shorter than it says.
var ErrCutOff = errors.New("the file is cut off, before the end that its header gives")

// ErrDamaged says that some of a file was passed over. Reading may go on.
var ErrDamaged = errors.New("a damaged part of the file is skipped")

// MaxPacketBytes is the limit on a packet of audio. A larger one is damage.
const MaxPacketBytes = 1 << 20

// Track is an audio track.
type Track struct {
	// Codec has ffmpeg's spelling for the codecs that are known. Setup is an AudioSpecificConfig for
	// "aac", an OpusHead for "opus", and three headers for "vorbis".
	Codec           string
	Setup           [][]byte
	Channels        int
	Language, Title string
	// Default says that a player would choose the track, and Aside that it is marked as commentary, description or dub.
	Default, Aside bool
}

// Block is a packet of a track. Its times are on the clock that all tracks share.
type Block struct {
	Track int
	Data  []byte
	Time  time.Duration
	// Follows says that the block has no time of its own, and comes straight after the one before.
	Follows bool
	// What lies outside From and To is not played, and nor is the Padding at the block's end.
	From, To, Padding time.Duration
	// Reached is about the earliest time that a later block of any track can have.
	Reached time.Duration
}

// Forever is a time that no block reaches, and that can be added to another.
const Forever = time.Duration(math.MaxInt64 / 8)

// Time converts a number of ticks, within plus and minus Forever.
func Time(ticks int64, perSecond float64) time.Duration {
	return time.Duration(min(max(math.Round(float64(ticks)*1e9/perSecond), -float64(Forever)), float64(Forever)))
}

// Reader reads the audio of a container.
type Reader interface {
	Tracks() []Track
	// Next returns the next block of the wanted tracks, or io.EOF, ErrCutOff, ErrDamaged or the
	// source's error. Each call is given the same tracks. The data is the caller's to keep.
	Next(wanted []bool) (Block, error)
	// Start is the earliest time so far of any sound or picture.
	Start() time.Duration
	// Duration is the length that the file gives, or 0.
	Duration() time.Duration
}
