package engine

import (
	"math"
	"slices"
)

// matrix has a row for each token and a column for each encoder position.
type matrix struct {
	values  []float32
	columns int
}

func (m matrix) rows() int           { return len(m.values) / m.columns }
func (m matrix) row(i int) []float32 { return m.values[i*m.columns:][:m.columns] }

// slice returns the rows from first up to end.
func (m matrix) slice(first, end int) matrix {
	return matrix{m.values[first*m.columns : end*m.columns], m.columns}
}

func (a *attention) row(row, head int) []float32 {
	return a.scores[(row*a.heads+head)*a.frames:][:a.frames]
}

// normalize turns each head's scores into weights that sum to 1 over time.
func (a *attention) normalize() {
	for row := range slices.Chunk(a.scores, a.frames) {
		softmax(row)
	}
}

// standardized returns the reference's matrix: each head's weights are standardised over
// the tokens and median-filtered in time, and the heads are averaged.
func (a *attention) standardized() matrix {
	out := matrix{make([]float32, a.rows*a.frames), a.frames}
	mean, scale := make([]float64, a.frames), make([]float64, a.frames)
	line := make([]float32, a.frames)
	for head := range a.heads {
		a.columnMoments(head, mean, scale)
		for row := range a.rows {
			for i, weight := range a.row(row, head) {
				line[i] = float32((float64(weight) - mean[i]) * scale[i])
			}
			addMedians(out.row(row), line, 1/float32(a.heads))
		}
	}
	return out
}

// columnMoments finds a head's mean at each position, and 1 over its deviation there.
func (a *attention) columnMoments(head int, mean, scale []float64) {
	clear(mean)
	clear(scale)
	for row := range a.rows {
		for i, weight := range a.row(row, head) {
			mean[i] += float64(weight)
			scale[i] += float64(weight) * float64(weight)
		}
	}
	for i := range mean {
		mean[i] /= float64(a.rows)
		variance := scale[i]/float64(a.rows) - mean[i]*mean[i]
		scale[i] = 0
		if variance > 0 {
			scale[i] = 1 / math.Sqrt(variance)
		}
	}
}

// addMedians adds to dst the weighted medians of seven of line, which is reflected at its ends.
func addMedians(dst, line []float32, weight float32) {
	const reach = 3
	n := len(line)
	var around [2*reach + 1]float32
	for i := range line {
		if n <= reach {
			dst[i] += weight * line[i]
			continue
		}
		for k := range around {
			at := max(i+k-reach, reach-i-k)
			around[k] = line[min(at, 2*(n-1)-at)]
		}
		slices.Sort(around[:])
		dst[i] += weight * around[reach]
	}
}

// warp finds the monotonic path of greatest sum through the matrix, with the reference's
// tie-breaks, and returns the column at which it enters each row.
func warp(m matrix) []int {
	const diagonal, down, across = 0, 1, 2
	rows, infinity := m.rows(), float32(math.Inf(1))
	moves := make([]uint8, len(m.values))
	above, costs := slices.Repeat([]float32{infinity}, m.columns+1), make([]float32, m.columns+1)
	above[0] = 0
	for row := range rows {
		costs[0] = infinity
		for column, value := range m.row(row) {
			corner, up, left := above[column], above[column+1], costs[column]
			cost, move := left, uint8(across)
			if corner < up && corner < left {
				cost, move = corner, diagonal
			} else if up < corner && up < left {
				cost, move = up, down
			}
			costs[column+1], moves[row*m.columns+column] = cost-value, move
		}
		above, costs = costs, above
	}
	entries := make([]int, rows)
	for row, column := rows-1, m.columns-1; row >= 0 && column >= 0; {
		entries[row] = column
		move := moves[row*m.columns+column]
		if move != across {
			row--
		}
		if move != down {
			column--
		}
	}
	return entries
}

// softmax turns logits into probabilities, in place.
func softmax(values []float32) {
	peak := greatest(values)
	var sum float32
	for i, value := range values {
		values[i] = exp(value - peak)
		sum += values[i]
	}
	scale := 1 / sum
	for i := range values {
		values[i] *= scale
	}
}

// greatest is slices.Max without its care for NaN and the sign of zero, and so faster.
func greatest(values []float32) float32 {
	peak := values[0]
	for _, value := range values {
		if value > peak {
			peak = value
		}
	}
	return peak
}

// exp is e to the power x, for x up to 0, to 4e-6 of its value, and faster than math.Exp.
func exp(x float32) float32 {
	if !(x > -87) {
		return 0
	}
	n := int32(x*math.Log2E - 0.5)
	r := x - float32(n)*math.Ln2
	series := 1 + r*(1+r*(1.0/2+r*(1.0/6+r*(1.0/24+r*(1.0/120+r*(1.0/720))))))
	return series * math.Float32frombits(uint32(n+127)<<23)
}
