package ptxsim

import (
	"maps"
	"slices"
)

// block is the state of a thread block that is being run.
type block struct {
	*cluster
	index     [3]int
	rank      int // in the cluster
	members   []*warp
	shared    sharedMemory
	barriers  [namedBarriers]namedBarrier
	mbarriers map[int]*mbarrier // by offset
	// visitors has the last visit of each agent that does not end with the block: its
	// TMA loads, and the threads of other blocks.
	visitors map[agent]uint32
	// spareRegisters is what setmaxnreg has yielded, for each lane of a warp.
	spareRegisters int
}

func volume(size [3]int) int { return size[0] * size[1] * size[2] }

func coordinates(i int, size [3]int) [3]int {
	return [3]int{i % size[0], i / size[0] % size[1], i / size[0] / size[1]}
}

var specialRegisters = func() map[string]func(b *block, thread int) int {
	all := map[string]func(*block, int) int{"%tid.x": func(b *block, thread int) int { return thread % b.launch.Block[0] }}
	for axis, suffix := range []string{".x", ".y", ".z"} {
		all["%ctaid"+suffix] = func(b *block, _ int) int { return b.index[axis] }
		all["%nctaid"+suffix] = func(b *block, _ int) int { return b.launch.Grid[axis] }
	}
	return all
}()

func (c *cluster) addBlock(initial []register) {
	b := &block{
		cluster: c, rank: len(c.blocks), shared: newSharedMemory(c.launch.Shared, c.program.granule),
		mbarriers: map[int]*mbarrier{}, visitors: map[agent]uint32{},
	}
	threads := volume(c.launch.Block)
	for first := 0; first < threads; first += warpSize {
		w := &warp{
			block: b, registers: slices.Clone(initial), first: first, lanes: uint32(1)<<min(threads-first, warpSize) - 1,
			agent: agent(len(c.warps) * agentsPerWarp), products: productState{uses: make([]registerUse, len(initial))},
		}
		b.members, c.warps = append(b.members, w), append(c.warps, w)
	}
	c.blocks = append(c.blocks, b)
}

func (b *block) start(index [3]int) {
	b.index, b.spareRegisters = index, 0
	clear(b.shared.cells)
	clear(b.mbarriers)
	clear(b.visitors)
	for id := range b.barriers {
		b.barriers[id] = namedBarrier{id: id, released: b.barriers[id].released[:0]}
	}
	for _, w := range b.members {
		w.start()
	}
}

// checkExit fails unless some thread of the block has waited for each of its visitors.
func (b *block) checkExit() {
	if len(b.visitors) == 0 {
		return
	}
	var known clock
	for _, w := range b.members {
		w.release(w.lanes, &known)
	}
	for _, a := range slices.Sorted(maps.Keys(b.visitors)) {
		if v := (visit{b.visitors[a], a}); !known.covers(v) {
			failf("%s, block %v: the block exits while %s may still use its shared memory", b.program.name, b.index, b.describe(v))
		}
	}
}
