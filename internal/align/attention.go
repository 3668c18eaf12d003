// Package align turns tokens, and where the model looked while it chose them, into timed words.
package align

import (
	"math"
	"slices"
	"sync"
)

// Attention is the alignment heads' scores, [row][head][step]. The row of a token
// shows where the model looked while it chose the next one.
type Attention struct {
	Scores             []float32
	Rows, Heads, Steps int
}

// pool keeps the scores' megabytes from being cleared on the device's goroutine.
var pool = sync.Pool{New: func() any { return new(Attention) }}

// NewAttention returns room for scores, with anything in it.
func NewAttention(rows, heads, steps int) *Attention {
	a, size := pool.Get().(*Attention), rows*heads*steps
	*a = Attention{slices.Grow(a.Scores[:0], size)[:size], rows, heads, steps}
	return a
}

// Recycle lets NewAttention use the memory again.
func (a *Attention) Recycle() { pool.Put(a) }

// Row returns one head's scores.
func (a *Attention) Row(row, head int) []float32 {
	return a.Scores[(row*a.Heads+head)*a.Steps:][:a.Steps]
}

// consensus returns the square of the heads' mean root weight, which is high only where
// several of them look. It takes the place of the row's scores, and overwrites spare.
func (a *Attention) consensus(row int, spare []float32) []float32 {
	sums, first := spare[:a.Steps], a.Row(row, 0)
	clear(sums)
	for head := range a.Heads {
		roots := a.Row(row, head)
		if total := toRoots(roots, greatest(roots)); total > 0 {
			addScaled(sums, roots, 1/(float32(math.Sqrt(float64(total)))*float32(a.Heads)))
		}
	}
	for i, sum := range sums {
		first[i] = sum * sum
	}
	return first
}
