package ptx

import "fmt"

// scope is code that runs only where a condition holds.
type scope struct {
	parent    *scope
	condition Value
	loop      bool
}

func (k *Kernel) within(condition Value, loop bool, body func()) {
	k.scope = &scope{parent: k.scope, condition: k.operand(Pred, condition), loop: loop}
	body()
	k.scope = k.scope.parent
}

func (k *Kernel) newLabel() string {
	if k.guard.id != 0 {
		k.Failf("When cannot hold a branch")
	}
	k.labels++
	return fmt.Sprint("L", k.labels)
}

func (k *Kernel) place(label string) { k.code = append(k.code, instruction{text: label + ":"}) }

// If branches around body unless the condition holds.
func (k *Kernel) If(condition Value, body func()) {
	end := k.newLabel()
	k.emit("@!"+condition.name+" bra", nil, nil, end)
	k.within(condition, false, body)
	k.place(end)
}

// IfElse runs one of two bodies.
func (k *Kernel) IfElse(condition Value, then, otherwise func()) {
	other, end := k.newLabel(), k.newLabel()
	k.emit("@!"+condition.name+" bra", nil, nil, other)
	k.within(condition, false, then)
	k.emit("bra", nil, nil, end)
	k.place(other)
	k.within(condition, false, otherwise)
	k.place(end)
}

// When is If without the branch: each instruction of body is predicated.
func (k *Kernel) When(condition Value, body func()) {
	outer := k.guard
	if outer.id != 0 {
		k.guard = Value{}
		condition = condition.And(outer)
	}
	k.guard = condition
	k.within(condition, false, body)
	k.guard = outer
}

// For runs body with the U32 index from, from+step and so on, while that is below
// limit. The compiler does not unroll it: a Go loop does that.
func (k *Kernel) For(from, limit, step Operand, body func(index Value)) {
	top, end := k.newLabel(), k.newLabel()
	index := k.Var(U32, from)
	more := index.Lt(limit)
	k.emit("@!"+more.name+" bra", nil, nil, end)
	k.place(top)
	k.emit(".pragma", nil, nil, `"nounroll"`)
	k.within(more, true, func() {
		body(index)
		index.Set(index.Add(step))
		bound := k.operand(U32, limit)
		k.emit("setp.lt.u32", []Value{more}, []Value{index, bound}, more.name, index.name, bound.name)
	})
	k.emit("@"+more.name+" bra", nil, nil, top)
	k.place(end)
}

// While runs body for as long as the condition holds. It emits the condition twice.
func (k *Kernel) While(condition func() Value, body func()) {
	top, end := k.newLabel(), k.newLabel()
	more := k.Var(Pred, condition())
	k.emit("@!"+more.name+" bra", nil, nil, end)
	k.place(top)
	k.emit(".pragma", nil, nil, `"nounroll"`)
	k.within(more, true, func() {
		body()
		more.Set(condition())
	})
	k.emit("@"+more.name+" bra", nil, nil, top)
	k.place(end)
}

// ReturnIf ends the threads for which the condition holds.
func (k *Kernel) ReturnIf(condition Value) {
	k.When(condition, func() { k.emit("ret", nil, nil).exits = true })
}

// Barrier waits for every thread of the block, and orders their accesses to memory.
func (k *Kernel) Barrier() { k.emit("bar.sync", nil, nil, "0").meet("a barrier", perBlock) }

// AwaitBarrier waits until that many threads, in whole warps, have come to barrier 1 to 15.
func (k *Kernel) AwaitBarrier(barrier Operand, threads int) { k.namedBarrier("sync", barrier, threads) }

// ArriveAtBarrier is AwaitBarrier without the wait.
func (k *Kernel) ArriveAtBarrier(barrier Operand, threads int) {
	k.namedBarrier("arrive", barrier, threads)
}

func (k *Kernel) namedBarrier(op string, barrier Operand, threads int) {
	k.emit("bar."+op, nil, nil, k.operand(U32, barrier).name, fmt.Sprint(threads)).meet("a barrier", perWarp)
}

// WarpBarrier is Barrier for one warp.
func (k *Kernel) WarpBarrier() {
	k.emit("bar.warp.sync", nil, nil, allLanes).meet("a warp's barrier", perWarp)
}

const allLanes = "0xffffffff"

func (v Value) shuffle(mode string, lane Operand) Value {
	v.among("shfl", U32, S32, F32)
	result, from := v.k.register(v.t), v.k.operand(U32, lane)
	v.k.emit("shfl.sync."+mode+".b32", []Value{result}, []Value{from}, result.name, v.name, from.name, "31", allLanes).
		meet("a shuffle", perWarp)
	return result
}

// ShuffleXor returns the v of the lane whose index is this lane's xor mask.
func (v Value) ShuffleXor(mask int) Value {
	result := v.shuffle("bfly", mask)
	v.k.last().varies = perThread
	return result
}

// Broadcast returns the given lane's v.
func (v Value) Broadcast(lane Operand) Value {
	result := v.shuffle("idx", lane)
	v.k.last().varies = perWarp
	return result
}

// Any returns whether a predicate holds in any lane of the warp.
func (v Value) Any() Value { return v.vote("any.pred", Pred) }

// Ballot returns a U32 with a bit for each lane of the warp in which a predicate holds.
func (v Value) Ballot() Value { return v.vote("ballot.b32", U32) }

func (v Value) vote(mode string, t Type) Value {
	v.among("vote", Pred)
	result := v.k.register(t)
	v.k.emit("vote.sync."+mode, []Value{result}, nil, result.name, v.name, allLanes).meet("a vote", perWarp).varies = perWarp
	return result
}

// Peers returns a U32 with a bit for each lane of the warp that has the same U32 as this one.
func (v Value) Peers() Value {
	v.among("match", U32)
	result := v.k.register(U32)
	v.k.emit("match.any.sync.b32", []Value{result}, nil, result.name, v.name, allLanes).meet("a match", perWarp).varies = perThread
	return result
}

// LaunchDependents lets the stream's next kernel start, once every block of this one has
// called it. Before SM90a it does nothing.
func (k *Kernel) LaunchDependents() {
	if k.Target() == SM90a {
		k.emit("griddepcontrol.launch_dependents", nil, nil)
	}
}

// AwaitPrevious waits until the stream's earlier kernels have ended. A kernel that has it
// may start early, by programmatic dependent launch: every block must call it, and before
// that may read only memory that no running kernel writes. Before SM90a it does nothing.
func (k *Kernel) AwaitPrevious() {
	if k.Target() == SM90a {
		k.program.DependentLaunch = true
		k.emit("griddepcontrol.wait", nil, nil)
	}
}
