package kernels

import "github.com/whisper/whisper/kernels/ptx"

// specialize splits a block of the WGMMA tier. One thread sets up its mbarriers and then
// produces. The warpgroups after the first get nearly all the registers, and consume.
func specialize(k *ptx.Kernel, setUp, produce func(), consume func(group ptx.Value)) {
	const producerRegisters, mostRegisters = 24, 240
	k.If(k.Thread().Eq(0), func() {
		setUp()
		k.FenceMBarriers()
	})
	k.ClusterBarrier()
	k.LaunchDependents()
	k.AwaitPrevious()
	group, groups := k.Warpgroup(), k.Threads()/ptx.WarpgroupSize
	k.IfElse(group.Eq(0), func() {
		k.YieldRegisters(producerRegisters)
		k.If(k.Thread().Eq(0), produce)
	}, func() {
		k.ClaimRegisters(min((multiprocessorRegisters/ptx.WarpgroupSize-producerRegisters)/(groups-1)&^7, mostRegisters))
		consume(group.Sub(1))
	})
}

// ring is shared memory that TMA fills stage by stage, with the mbarriers
// that say when a stage is full and when its readers are done.
type ring struct {
	k                 *ptx.Kernel
	stages, bytes     int
	data, full, empty ptx.Pointer
}

// newRing sets the memory aside. Thread 0 must call init before the first barrier.
func newRing(k *ptx.Kernel, stages, bytes int) ring {
	// The mbarriers take a whole unit of a tile's alignment, so that another ring may follow.
	const alignment = 1024
	r := ring{k: k, stages: stages, bytes: bytes, data: k.Shared(stages * bytes), full: k.Shared(alignment)}
	r.empty = r.full.Plus(8 * stages)
	return r
}

func (r ring) init(readingWarps int) {
	for i := range r.stages {
		r.full.Plus(8 * i).MBarrier().Init(1)
		r.empty.Plus(8 * i).MBarrier().Init(readingWarps)
	}
}

// ringPlace is a stage of a ring, and the parity of its round.
type ringPlace struct{ stage, parity ptx.Value }

// place returns the place of the ring's nth use.
func (r ring) place(n ptx.Value) ringPlace {
	return ringPlace{n.Rem(r.stages), n.Div(r.stages).Rem(2)}
}

func (r ring) advance(p ringPlace) {
	next := p.stage.Add(1)
	inside := next.Lt(r.stages)
	p.stage.Set(next.Where(inside, 0))
	p.parity.Set(p.parity.Where(inside, p.parity.Xor(1)))
}

func (r ring) awaitFree(p ringPlace) { r.empty.At(p.stage, 8).MBarrier().Await(p.parity.Xor(1)) }

// claim waits until a stage is free. The caller must then have it filled whole.
func (r ring) claim(p ringPlace) (ptx.Pointer, ptx.MBarrier) {
	r.awaitFree(p)
	full := r.full.At(p.stage, 8).MBarrier()
	full.Expect(r.bytes)
	return r.data.At(p.stage, r.bytes), full
}

// await waits until a stage is full.
func (r ring) await(p ringPlace) ptx.Pointer {
	r.full.At(p.stage, 8).MBarrier().Await(p.parity)
	return r.data.At(p.stage, r.bytes)
}

// release says that a warp is done with a stage. One of its lanes must be chosen.
func (r ring) release(stage, chosen ptx.Value) {
	r.k.When(chosen, r.empty.At(stage, 8).MBarrier().Arrive)
}

// ringReader is a warp's way through a ring.
type ringReader struct {
	ring
	at ringPlace
}

// reader starts at the ring's nth use.
func (r ring) reader(n ptx.Value) ringReader { return ringReader{r, r.place(n)} }

// ringStage is a full stage that a warp holds.
type ringStage struct {
	data    ptx.Pointer
	release func()
}

// next waits for the next stage.
func (r ringReader) next() ringStage {
	data, stage := r.await(r.at), r.k.Var(ptx.U32, r.at.stage)
	r.advance(r.at)
	return ringStage{data, func() { r.release(stage, r.k.Lane().Eq(0)) }}
}

// swizzled returns the offset of a 16-byte piece in rows of stageBytes. Pieces are
// permuted by row, so that eight rows of one piece fall in different banks.
func swizzled(row, piece ptx.Value) ptx.Value {
	return row.MulAdd(stageBytes, piece.Xor(row.Rem(8)).Mul(16))
}

// tileCopy is a block's share in copying rows of stageBytes with cp.async.
type tileCopy struct {
	k *ptx.Kernel
	// row and piece are the thread's in the first pass.
	row, piece ptx.Value
}

func newTileCopy(k *ptx.Kernel) tileCopy {
	return tileCopy{k: k, row: k.Thread().Div(8), piece: k.Thread().Rem(8)}
}

// source returns the thread's address in a tile whose rows are stride bytes apart.
func (c tileCopy) source(tile ptx.Pointer, stride int) ptx.Pointer {
	return tile.At(c.row, stride).At(c.piece, 16)
}

// passes returns the copies that bring a tile of that many rows from the thread's
// source. Of those rows, the ones from present on are zeros.
func (c tileCopy) passes(to, source ptx.Pointer, stride, rows int, present ptx.Value) (copies []func()) {
	to = to.At(swizzled(c.row, c.piece), 1)
	for first := 0; first < rows; first += c.k.Threads() / 8 {
		copies = append(copies, func() {
			bytes := c.k.Var(ptx.U32, 16).Where(c.row.Add(first).Lt(present), 0)
			to.Plus(first*stageBytes).CopyAsync(source.Plus(first*stride), bytes)
		})
	}
	return copies
}

func runAll(steps []func()) {
	for _, step := range steps {
		step()
	}
}

// leftOffset is the lane's offset in a swizzled tile for LoadMatrices to give MMA's
// left operand: 16 rows from first, and their part'th 32 bytes. Transposed, it
// gives two right operands of a tile that has a row for each step of the sum.
func leftOffset(k *ptx.Kernel, first ptx.Operand, part int) ptx.Value {
	lane := k.Lane()
	return swizzled(lane.Rem(16).Add(first), lane.Div(16).Add(2*part))
}

// rightOffset is leftOffset for two right operands of eight rows each.
func rightOffset(k *ptx.Kernel, first ptx.Operand, part int) ptx.Value {
	lane := k.Lane()
	return swizzled(lane.Div(16).MulAdd(8, lane.Rem(8)).Add(first), lane.Div(8).Rem(2).Add(2*part))
}
