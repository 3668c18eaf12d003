package ptxsim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whisper/whisper/gpu/internal/driver"
)

// cluster is the blocks that run at once: one, unless the kernel asks for more.
type cluster struct {
	program *program
	launch  driver.Launch
	global  *memory
	blocks  []*block
	warps   []*warp
	// now is the time of the accesses of lanes and warps. Each release moves it on.
	now uint32
	// names describes the agents that are not a warp's.
	names []string
	// meetings has what was released at the even and at the odd barrier.cluster.
	meetings [2]clock
	// left and right are room for the operands of a matrix product.
	left  [stripRows]operandRow
	right [maxColumns]operandRow
	// bytes is room for what a lane stores.
	bytes [40]byte
}

func (p *program) checkLaunch(l driver.Launch) {
	switch size := p.parameters[len(p.parameters)-1]; {
	case slices.Min(l.Grid[:]) < 1 || slices.Max(l.Grid[1:]) > 65535:
		failf("%s: invalid grid %v", p.name, l.Grid)
	case l.Grid[0]%p.clusterSize != 0:
		failf("%s: invalid grid %v for clusters of %d", p.name, l.Grid, p.clusterSize)
	case slices.Min(l.Block[:]) < 1 || volume(l.Block) > p.maxThreads:
		failf("%s: invalid block %v for at most %d threads", p.name, l.Block, p.maxThreads)
	case l.Shared > p.sharedLimit:
		failf("%s: %d bytes of shared memory, of %d allowed", p.name, l.Shared, p.sharedLimit)
	case len(l.Parameters) < size:
		failf("%s: %d bytes of parameters, not %d", p.name, len(l.Parameters), size)
	}
}

// run runs a grid. Running some backwards shows up results that depend on the order of blocks.
func (p *program) run(l driver.Launch, global *memory, backwards bool) {
	c := &cluster{program: p, launch: l, global: global}
	initial := p.initialRegisters()
	for range p.clusterSize {
		c.addBlock(initial)
	}
	clusters := volume(l.Grid) / p.clusterSize
	for i := range clusters {
		if backwards {
			i = clusters - 1 - i
		}
		c.now, c.names, c.meetings = 1, c.names[:0], [2]clock{}
		for rank, b := range c.blocks {
			b.start(coordinates(i*p.clusterSize+rank, l.Grid))
		}
		c.run()
	}
}

// run takes each warp in turn as far as it can go, until none can go on.
func (c *cluster) run() {
	var w *warp
	err := catch(func() {
		for moved := true; moved; {
			moved = false
			for _, w = range c.warps {
				moved = w.run() || moved
			}
		}
	})
	if err != nil {
		failf("%s, block %v, warp %d, %s: %v", c.program.name, w.index, w.first/warpSize, w.position(), err)
	}
	if slices.ContainsFunc(c.warps, func(w *warp) bool { return !w.exited }) {
		failf("%s, block %v: deadlock:%s", c.program.name, c.blocks[0].index, c.whereabouts())
	}
	for _, b := range c.blocks {
		b.checkExit()
	}
}

// whereabouts has a line for each run of warps that are in one state.
func (c *cluster) whereabouts() string {
	var text strings.Builder
	for rest := c.warps; len(rest) > 0; {
		w, n := rest[0], 1
		for n < len(rest) && rest[n].block == w.block && rest[n].state() == w.state() {
			n++
		}
		fmt.Fprintf(&text, "\n\t%s %s", w.name(), w.state())
		if n > 1 {
			fmt.Fprintf(&text, "; so too up to warp %d", rest[n-1].first/warpSize)
		}
		rest = rest[n:]
	}
	return text.String()
}

func (w *warp) name() string { return fmt.Sprintf("warp %d%s", w.first/warpSize, w.suffix()) }

func (w *warp) position() string {
	return fmt.Sprintf("instruction %d (%s)", w.current, w.program.instructions[w.current].text)
}

func (w *warp) state() string {
	if w.exited {
		return "has exited"
	}
	return fmt.Sprintf("waits at %s for %v", w.position(), w.awaited)
}

// suffix tells apart the blocks of a cluster in a message.
func (b *block) suffix() string {
	if len(b.blocks) == 1 {
		return ""
	}
	return fmt.Sprint(" of rank ", b.rank)
}

// remoteShift is where an address from mapa has its block's rank, plus one.
const remoteShift = 24

func (d *decoder) mapAddress() action {
	d.needs(90)
	d.allow("shared::cluster")
	return d.arithmetic(func(address, rank, _ uint64) uint64 { return address%(1<<remoteShift) | (rank+1)<<remoteShift })
}

func (c *cluster) ranked(rank int) *block {
	if rank >= len(c.blocks) {
		failf("a cluster of %d has no block of rank %d", len(c.blocks), rank)
	}
	return c.blocks[rank]
}

// resolve returns the block that a shared::cluster address is in, and the address there.
func (b *block) resolve(address uint64) (*block, uint64) {
	if rank := uint32(address) >> remoteShift; rank > 0 {
		b = b.ranked(int(rank - 1))
	}
	return b, address % (1 << remoteShift)
}
