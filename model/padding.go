package model

import "github.com/whisper/whisper/backend"

// Padding says how much of the silence after a short clip a model needs: Margin positions, and then
// one in every Stride. Without any of it a model loops. The zero value is all of it.
type Padding struct {
	Margin, Stride int
	// NearlyFull says that it can also spare most of the little that follows a long clip.
	NearlyFull bool
}

// Thinning returns what to keep of a window whose sound fills so many frames.
func (s Shape) Thinning(frames int, padding Padding) backend.Thinning {
	const reach = 2 // of the convolutions, in positions
	thin := backend.Thinning{Whole: frames/2 + max(padding.Margin, reach), Stride: padding.Stride}
	if thin.Rows(s.AudioPositions) == s.AudioPositions {
		return backend.Thinning{}
	}
	return thin
}
