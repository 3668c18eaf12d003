package ptx

import "fmt"

// MBarrier is an mbarrier: 8 bytes of shared memory whose phase flips each time the
// expected arrivals, and the bytes that they announced, have come.
type MBarrier struct{ at Pointer }

// MBarrier treats the address as an MBarrier.
func (p Pointer) MBarrier() MBarrier {
	p.base.k.need(SM90a, "mbarrier")
	p.in(true, "mbarrier")
	return MBarrier{p}
}

// Init sets the arrivals of each phase. One thread calls it, then FenceMBarriers
// and a barrier come before any use.
func (s MBarrier) Init(arrivals int) {
	s.at.base.k.emit("mbarrier.init.shared.b64", nil, nil, s.at.address(), fmt.Sprint(arrivals))
}

// FenceMBarriers shows TMA the mbarriers that this thread has set up.
func (k *Kernel) FenceMBarriers() {
	k.need(SM90a, "a proxy fence")
	k.emit("fence.proxy.async.shared::cta", nil, nil)
	if k.options.Cluster {
		k.emit("fence.mbarrier_init.release.cluster", nil, nil)
	}
}

// ClusterBarrier is Barrier for both blocks of a cluster, or for a block that has none.
func (k *Kernel) ClusterBarrier() {
	if !k.options.Cluster {
		k.Barrier()
		return
	}
	k.emit("barrier.cluster.arrive", nil, nil).meet("a cluster's barrier", perBlock)
	k.emit("barrier.cluster.wait", nil, nil)
}

// ArriveAt is Arrive on the same mbarrier in block 0 or 1 of the cluster.
func (s MBarrier) ArriveAt(block Value) {
	k := s.at.base.k
	remote := k.compute("mapa.shared::cluster.u32", U32, s.at.Address(), k.operand(U32, block))
	k.emit("mbarrier.arrive.shared::cluster.b64", nil, nil, "_", "["+remote.name+"]")
}

// Arrive counts one arrival.
func (s MBarrier) Arrive() {
	s.at.base.k.emit("mbarrier.arrive.shared.b64", nil, nil, "_", s.at.address())
}

// Expect counts one arrival, and announces bytes that TMA will bring.
func (s MBarrier) Expect(bytes int) {
	s.at.base.k.emit("mbarrier.arrive.expect_tx.shared.b64", nil, nil, "_", s.at.address(), fmt.Sprint(bytes))
}

// Await waits for the end of the phase with this parity. Phases count from 0, and
// a new mbarrier acts as if one of parity 1 had just ended.
func (s MBarrier) Await(parity Operand) {
	k := s.at.base.k
	again, done := k.newLabel(), k.register(Pred)
	k.place(again)
	k.emit("mbarrier.try_wait.parity.shared.b64", nil, nil, done.name, s.at.address(), k.operand(U32, parity).name)
	k.emit("@!"+done.name+" bra", nil, nil, again)
}

// ReduceAdd adds 2 or 4 consecutive F32 values, or U32 pairs of f16, to global memory,
// without waiting for it.
func (p Pointer) ReduceAdd(values ...Value) {
	k := p.base.k
	k.need(SM90a, "a vector reduction")
	p.in(false, "a vector reduction")
	op, t := "red.global.add.v%d.f32", F32
	if len(values) > 0 && values[0].t == U32 {
		op, t = "red.global.add.noftz.v%d.f16x2", U32
	}
	k.emit(fmt.Sprintf(op, len(values)), nil, nil, p.address(), braces(k.all(t, len(values), values)))
}

// TMA is a tensor that the Tensor Memory Accelerator reads in boxes.
type TMA struct{ descriptor Value }

// TMA declares the kernel's next parameter, a TensorMap. A launch gives it a gpu.TensorMap.
func (k *Kernel) TMA() TMA {
	k.need(SM90a, "a tensor map")
	address := k.register(U64)
	k.emit("mov.b64", []Value{address}, nil, address.name, k.declare(TensorMap))
	return TMA{k.compute("cvta.param.u64", U64, address)}
}

// Prefetch starts to read the tensor's description.
func (t TMA) Prefetch() {
	t.descriptor.k.emit("prefetch.tensormap", nil, nil, "["+t.descriptor.name+"]")
}

// Copy starts to copy the box at the given U32 coordinates, innermost first, to
// shared memory, and reports its bytes to the mbarrier.
func (t TMA) Copy(to Pointer, done MBarrier, coordinates ...Value) {
	t.copy(false, to, done, coordinates)
}

// Multicast is Copy to the same place, and mbarrier, in both blocks of the cluster.
func (t TMA) Multicast(to Pointer, done MBarrier, coordinates ...Value) {
	t.copy(true, to, done, coordinates)
}

func (t TMA) copy(both bool, to Pointer, done MBarrier, coordinates []Value) {
	k := t.descriptor.k
	to.in(true, "TMA")
	op := fmt.Sprintf("cp.async.bulk.tensor.%dd.shared::cluster.global.mbarrier::complete_tx::bytes", len(coordinates))
	box := fmt.Sprintf("[%s, %s]", t.descriptor.name, braces(k.all(U32, len(coordinates), coordinates)))
	operands := []string{to.address(), box, done.at.address()}
	if both {
		op, operands = op+".multicast::cluster", append(operands, "3")
	}
	k.emit(op, nil, nil, operands...)
}

// Tile is an operand of WGMMA in shared memory: rows of 128 bytes, swizzled as
// TMA leaves them, starting at a multiple of 1024 bytes.
type Tile struct {
	// start is the low word of the matrix descriptor.
	start  Value
	offset int
}

// Tile treats the address as a Tile.
func (p Pointer) Tile() Tile {
	p.in(true, "wgmma")
	const leadingOffset = 1 << 16 // not read under this swizzle
	return Tile{start: p.Address().And(1<<18 - 1).Shr(4).Or(leadingOffset)}
}

// Plus moves by a multiple of 32 bytes along a row, or of 8 rows.
func (t Tile) Plus(bytes int) Tile {
	t.offset += bytes
	return t
}

func (t Tile) descriptor() string {
	const swizzle128, eightRows = 1 << 30, 1024 >> 4
	k := t.start.k
	words := []Value{t.start.Add(t.offset >> 4), k.Var(U32, swizzle128|eightRows)}
	descriptor := k.register(U64)
	k.emit("mov.b64", []Value{descriptor}, words, descriptor.name, braces(words))
	return descriptor.name
}

// Product describes one WGMMA.
type Product struct {
	// Left is 64 rows of 32 bytes. LeftWords, if not nil, holds it instead, each warp's
	// 16 rows as MMA takes them.
	Left      Tile
	LeftWords []Value
	// Right has a row of 32 bytes for each column of the result, or under
	// RightByRows, 16 rows with an f16 for each column.
	Right       Tile
	RightByRows bool
	// Fresh starts the sums from zero.
	Fresh bool
	// FP8 takes the operands' bytes as e4m3. The sums are F32.
	FP8 bool
}

// WGMMA starts to add a product to a warpgroup's 64 rows of sums. Each warp has
// 16 rows, as a run of MMA's tiles, and the types are also those of MMA.
func (k *Kernel) WGMMA(sums []Value, p Product) {
	k.need(SM90a, "wgmma")
	if len(sums) == 0 || len(sums)%4 != 0 || len(sums) > 128 {
		k.Failf("wgmma cannot take %d sums", len(sums))
		return
	}
	operands := []string{braces(k.all(sums[0].t, len(sums), sums)), "", p.Right.descriptor(), digit(!p.Fresh)}
	if p.LeftWords != nil {
		operands[1] = braces(k.all(U32, 4, p.LeftWords))
	} else {
		operands[1] = p.Left.descriptor()
	}
	shape := "k32.s32.s8.s8"
	if p.FP8 {
		sums[0].among("wgmma", F32)
		shape, operands = "k32.f32.e4m3.e4m3", append(operands, "1", "1")
	} else if sums[0].t != S32 {
		sums[0].among("wgmma", F32)
		shape = "k16.f32.f16.f16"
		operands = append(operands, "1", "1")
		if p.LeftWords == nil {
			operands = append(operands, "0")
		}
		operands = append(operands, digit(p.RightByRows))
	}
	k.emit(fmt.Sprintf("wgmma.mma_async.sync.aligned.m64n%d%s", 2*len(sums), shape), sums, nil, operands...).
		meet("wgmma", perGroup).varies = perThread
}

func digit(set bool) string {
	if set {
		return "1"
	}
	return "0"
}

// WGMMABatch issues the WGMMA calls of body as one batch.
func (k *Kernel) WGMMABatch(body func()) {
	k.emit("wgmma.fence.sync.aligned", nil, nil).meet("wgmma", perGroup)
	body()
	k.emit("wgmma.commit_group.sync.aligned", nil, nil)
}

// AwaitWGMMA waits until at most that many batches are under way.
func (k *Kernel) AwaitWGMMA(pending int) {
	k.need(SM90a, "wgmma")
	k.emit("wgmma.wait_group.sync.aligned", nil, nil, fmt.Sprint(pending)).meet("wgmma", perGroup)
}

// YieldRegisters lowers the warpgroup's registers to that many a thread.
func (k *Kernel) YieldRegisters(count int) { k.setRegisters("dec", count) }

// ClaimRegisters raises the warpgroup's registers, from what others have yielded.
func (k *Kernel) ClaimRegisters(count int) { k.setRegisters("inc", count) }

func (k *Kernel) setRegisters(direction string, count int) {
	k.need(SM90a, "setmaxnreg")
	k.emit("setmaxnreg."+direction+".sync.aligned.u32", nil, nil, fmt.Sprint(count)).meet("setmaxnreg", perGroup)
}
