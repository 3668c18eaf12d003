package backend

import "github.com/whisper/whisper/quant"

// Thinning leaves out most of the padding after a short clip. The window's first Whole positions
// have a row each. After them one row stands for each run of Stride positions: it has the
// position in the run's middle, and attention counts it once for each position of the run.
// The zero value keeps the whole window.
type Thinning struct{ Whole, Stride int }

// Rows returns how many rows stand for a window of so many positions.
func (t Thinning) Rows(positions int) int {
	if t.Stride == 0 || t.Whole >= positions {
		return positions
	}
	return t.Whole + quant.CeilDiv(positions-t.Whole, t.Stride)
}

// Place returns a row's position in such a window, and how many positions it counts for.
func (t Thinning) Place(row, positions int) (position, count int) {
	if t.Stride == 0 || row < t.Whole {
		return row, 1
	}
	first := t.Whole + (row-t.Whole)*t.Stride
	count = min(t.Stride, positions-first)
	return first + count/2, count
}
