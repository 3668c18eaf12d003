package cpu

import (
	"github.com/whisper/whisper/internal/backend"
	"github.com/whisper/whisper/internal/backend/cpu/vector"
)

const (
	headSize = backend.HeadSize
	// keyBlock is how many positions share the scales of their values and of their
	// attention weights. A sharp peak thus coarsens only the weights near it.
	keyBlock = vector.SoftmaxBlock
	// masked is the score of a position past the end.
	masked = -1e30
	// meanSamples is about how many keys their mean is taken from.
	meanSamples = 64
)

// windowCache holds each head of a window as packed matrices: the keys with a
// column for each position, then the values of each keyBlock. The keys' mean comes
// first, and is taken from them: the softmax ignores it, and it would cost them bits.
type windowCache struct {
	*block
	format              *vector.Format
	heads, time, padded int
}

// packedHead is one head of one entry of a windowCache.
type packedHead struct {
	mean         []float32
	keys, values []byte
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
	c := &windowCache{format: d.kernels.Floats, heads: spec.Heads, time: spec.Time, padded: roundUp(spec.Time, keyBlock)}
	if d.precision == Int8 {
		c.format = d.kernels.CoarseBytes
	}
	var err error
	if c.block, err = d.memory.allocate(spec.Entries * spec.Heads * c.headBytes()); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *windowCache) keyBytes() int { return c.format.MatrixSize(c.padded, headSize) }

func (c *windowCache) headBytes() int {
	return 4*headSize + c.keyBytes() + c.padded/keyBlock*c.format.MatrixSize(headSize, keyBlock)
}

func (c *windowCache) head(entry, head int) packedHead {
	bytes := c.bytes[(entry*c.heads+head)*c.headBytes():][:c.headBytes()]
	mean, matrices := bytes[:4*headSize], bytes[4*headSize:]
	return packedHead{vector.Floats(mean), matrices[:c.keyBytes()], matrices[c.keyBytes():]}
}

// storeJob packs the staging area into a windowCache. A task is the keys or the
// values of one head of one window.
type storeJob struct {
	*Device
	cache   *windowCache
	entries []int
	rows    int
}

func (d *Device) storeWindows(cache *windowCache, entries []int, rows int) {
	d.storing = storeJob{d, cache, entries, rows}
	d.run(&d.storing, rows/cache.time*2*cache.heads)
}

func (j *storeJob) do(w *worker, task int) {
	c := j.cache
	window, part := task/(2*c.heads), task%(2*c.heads)
	staged := j.staging.floats()[(part*j.rows+window*c.time)*headSize:][:c.time*headSize]
	if head := c.head(j.entries[window], part%c.heads); part < c.heads {
		j.packKeys(w, head, staged)
	} else {
		j.packValues(w, head, staged)
	}
}

func (j *storeJob) packKeys(w *worker, head packedHead, keys []float32) {
	c, width := j.cache, j.cache.format.Width
	space := w.weights.floats(headSize + width + width*headSize)
	centre, bias, panel := space[:headSize], space[headSize:][:width], space[headSize+width:]
	clear(space)
	every := divideUp(c.time, meanSamples)
	for t := 0; t < c.time; t += every {
		j.kernels.Add(centre, keys[t*headSize:][:headSize])
	}
	j.kernels.Affine(centre, centre, -1/float32(divideUp(c.time, every)), 0)
	j.kernels.Affine(head.mean, centre, -1, 0)

	for first := 0; first < c.padded; first += width {
		rows := paddedRows(w, keys, first, width)
		for i := range width {
			if first+i < c.time {
				j.kernels.Add(rows[i*headSize:], centre)
			} else {
				bias[i] = masked
			}
		}
		vector.Transpose(panel, rows, headSize, width, headSize)
		c.format.EncodePanel(head.keys[c.format.MatrixSize(first, headSize):], panel, width, headSize, bias)
	}
}

func (j *storeJob) packValues(w *worker, head packedHead, values []float32) {
	format, panels := j.cache.format, head.values
	var bias [headSize]float32
	for first := 0; first < j.cache.padded; first += keyBlock {
		rows := paddedRows(w, values, first, keyBlock)
		for column := 0; column < headSize; column += format.Width {
			format.EncodePanel(panels, rows[column:], headSize, keyBlock, bias[:])
			panels = panels[format.MatrixSize(format.Width, keyBlock):]
		}
	}
}

// paddedRows returns count heads from first on, with zeros past the end.
func paddedRows(w *worker, heads []float32, first, count int) []float32 {
	heads = heads[min(len(heads), first*headSize):]
	if len(heads) >= count*headSize {
		return heads[:count*headSize]
	}
	rows := w.values.floats(count * headSize)
	clear(rows[copy(rows, heads):])
	return rows
}

// start returns the index of a key. Its value follows it.
func (c *selfCache) start(slot, head, position int) int {
	return ((slot*c.heads+head)*c.time + position) * 2 * headSize
}

// store copies the rows' keys and values from the staging area.
func (c *selfCache) store(staged []float32, rows []row) {
	for i, row := range rows {
		for part := 0; part < 2*c.heads && !row.retired; part++ {
			to := c.start(row.Slot, part%c.heads, row.Position) + part/c.heads*headSize
			copy(c.floats()[to:], staged[(part*len(rows)+i)*headSize:][:headSize])
		}
	}
}
