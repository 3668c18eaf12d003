package cpu

import (
	"math"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

const (
	headSize = backend.HeadSize
	// keyBlock is how many positions share the scales of their values and of their
	// attention weights. A sharp peak thus coarsens only the weights near it.
	keyBlock = vector.SoftmaxBlock
	// masked is the score of a position past the end.
	masked = -1e30
)

// windowCache holds each head of a window as packed matrices: the keys with a
// column for each row, then the values of each keyBlock. A thinned window uses the start of both.
type windowCache struct {
	*block
	kernels     *vector.Kernels
	format      *vector.Format
	heads, time int
	// thin has the Thinning of each entry.
	thin []backend.Thinning
}

// selfCache is f32, and [slot][head][time] of a key and then its value.
type selfCache struct {
	*block
	heads, time int
}

// NewCache allocates a cache.
func (d *Device) NewCache(spec backend.CacheSpec) (backend.Cache, error) {
	if spec.Kind == backend.SelfCache {
		b, err := d.memory.allocateSparse(4 * spec.Entries * spec.Heads * spec.Time * 2 * headSize)
		if err != nil {
			return nil, err
		}
		return &selfCache{b, spec.Heads, spec.Time}, nil
	}
	c := &windowCache{kernels: d.kernels, format: d.kernels.Floats, heads: spec.Heads, time: spec.Time, thin: make([]backend.Thinning, spec.Entries)}
	if d.precision == Int8 {
		c.format = d.kernels.CoarseBytes
	}
	var err error
	if c.block, err = d.memory.allocate(spec.Entries * spec.Heads * c.headBytes()); err != nil {
		return nil, err
	}
	return c, nil
}

// rows returns how many rows an entry holds, and padded how many its keyBlocks have.
func (c *windowCache) rows(entry int) int   { return c.thin[entry].Rows(c.time) }
func (c *windowCache) padded(entry int) int { return quant.RoundUp(c.rows(entry), keyBlock) }

func (c *windowCache) keyBytes() int {
	return c.format.MatrixSize(quant.RoundUp(c.time, keyBlock), headSize)
}

func (c *windowCache) headBytes() int {
	return c.keyBytes() + quant.CeilDiv(c.time, keyBlock)*c.format.MatrixSize(headSize, keyBlock)
}

func (c *windowCache) head(entry, head int) (keys, values []byte) {
	bytes := c.bytes[(entry*c.heads+head)*c.headBytes():][:c.headBytes()]
	return bytes[:c.keyBytes()], bytes[c.keyBytes():]
}

// store packs a keyBlock of one head, from a position on. Parts count the heads'
// keys, then their values. rows has the capacity for a whole block.
func (c *windowCache) store(w *worker, entry, part, position int, rows []float32) {
	count, width := len(rows)/headSize, c.format.Width
	rows = rows[:keyBlock*headSize]
	clear(rows[count*headSize:])
	keys, values := c.head(entry, part%c.heads)
	space := w.weights.floats(width + width*headSize)
	bias, panel := space[:width], space[width:]
	clear(bias)

	if part >= c.heads {
		values = values[position/keyBlock*c.format.MatrixSize(headSize, keyBlock):]
		for column := 0; column < headSize; column += width {
			c.format.EncodePanel(values[c.format.MatrixSize(column, keyBlock):], rows[column:], headSize, keyBlock, bias)
		}
		return
	}
	for first := 0; first < keyBlock; first += width {
		for i := range bias {
			bias[i] = masked
			if first+i < count {
				bias[i] = c.logCount(entry, position+first+i)
			}
		}
		c.kernels.Transpose(panel, rows[first*headSize:], width, headSize)
		c.format.EncodePanel(keys[c.format.MatrixSize(position+first, headSize):], panel, width, headSize, bias)
	}
}

// logCount is what a row's score gains, so that the softmax counts it for all that it stands for.
func (c *windowCache) logCount(entry, row int) float32 {
	if _, count := c.thin[entry].Place(row, c.time); count > 1 {
		return float32(math.Log(float64(count)))
	}
	return 0
}

// start returns the index of a key. Its value follows it.
func (c *selfCache) start(slot, head, position int) int {
	return ((slot*c.heads+head)*c.time + position) * 2 * headSize
}

// store copies one head of each row. Parts count the heads' keys, then their values.
func (c *selfCache) store(rows []row, part int, heads []float32) {
	for i, row := range rows {
		if !row.retired {
			to := c.start(row.Slot, part%c.heads, row.Position) + part/c.heads*headSize
			copy(c.floats()[to:], heads[i*headSize:][:headSize])
		}
	}
}
