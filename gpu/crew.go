package gpu

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/whisper/whisper/quant"
)

const (
	// pieceBytes is how much a goroutine copies at a time.
	pieceBytes = 64 << 10
	// copiers is enough goroutines to keep up with the bus.
	copiers = 8
	// lingering is how often a helper looks for more work before it leaves: for about 0.1 ms.
	lingering = 500
)

// crew copies side by side. Waking a thread can take as long as all the work. So the caller does its
// share and waits for no idle helper, and helpers stay for the next of a run of transfers.
type crew struct {
	chore   atomic.Pointer[chore]
	helpers atomic.Int32
}

type chore struct {
	pieces     int
	do         func(piece int)
	taken      atomic.Int64
	unfinished sync.WaitGroup
}

// inPieces has work done on each piece of memory.
func (c *crew) inPieces(memory []byte, offset int, work func(part []byte, offset int)) {
	job := &chore{pieces: quant.CeilDiv(len(memory), pieceBytes), do: func(piece int) {
		first := piece * pieceBytes
		work(memory[first:min(first+pieceBytes, len(memory))], offset+first)
	}}
	job.unfinished.Add(job.pieces)
	c.chore.Store(job)
	for range min(runtime.GOMAXPROCS(0), job.pieces/4, copiers) - 1 - int(c.helpers.Load()) {
		c.helpers.Add(1)
		go c.help()
	}
	job.take()
	job.unfinished.Wait()
	c.chore.Store(nil)
}

func (c *crew) help() {
	for idle := 0; idle < lingering; idle++ {
		if job := c.chore.Load(); job != nil && job.take() {
			idle = 0
		}
		runtime.Gosched()
	}
	c.helpers.Add(-1)
}

// take does pieces until none is left, and reports whether it found any.
func (c *chore) take() (found bool) {
	for i := int(c.taken.Add(1)); i <= c.pieces; i = int(c.taken.Add(1)) {
		c.do(i - 1)
		c.unfinished.Done()
		found = true
	}
	return found
}
