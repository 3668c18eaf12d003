package ptx

import "fmt"

// Pointer is an address in global or shared memory.
type Pointer struct {
	// base is a U64 in global memory and a U32 in shared memory.
	base   Value
	offset int
	hint   string
}

// Pointer declares the kernel's next parameter, an address in global memory.
func (k *Kernel) Pointer() Pointer { return Pointer{base: k.Parameter(U64)} }

// Shared sets aside a part of the block's shared memory. It is aligned to 16
// bytes, and to 1024 if all earlier parts are multiples of that.
func (k *Kernel) Shared(bytes int) Pointer {
	p := Pointer{base: k.special("shared", perBlock), offset: k.program.Shared}
	k.program.Shared += (bytes + 15) &^ 15
	return p
}

func (p Pointer) isShared() bool { return p.base.t == U32 }

func (p Pointer) space() string {
	if p.isShared() {
		return ".shared"
	}
	return ".global"
}

func (p Pointer) address() string { return fmt.Sprintf("[%s+%d]", p.base.name, p.offset) }

// in fails unless the pointer is to shared, or else to global, memory.
func (p Pointer) in(shared bool, what string) {
	if p.isShared() != shared {
		p.base.k.Failf("%s cannot use %s memory there", what, p.space()[1:])
	}
}

// Plus moves the pointer by a constant number of bytes, which costs nothing.
func (p Pointer) Plus(bytes int) Pointer {
	p.offset += bytes
	return p
}

// At returns the address of element index, a U32, in an array of elements of size bytes.
func (p Pointer) At(index Value, size Operand) Pointer {
	k := p.base.k
	if p.isShared() {
		p.base = k.operand(U32, index).MulAdd(size, p.base)
	} else {
		p.base = k.compute("mad.wide.u32", U64, k.operand(U32, index), k.operand(U32, size), p.base)
	}
	return p
}

// Address returns the pointer as a number.
func (p Pointer) Address() Value { return p.base.Add(p.offset) }

// Where returns p where the condition holds, and otherwise the other pointer.
func (p Pointer) Where(condition Value, otherwise Pointer) Pointer {
	return Pointer{base: p.Address().Where(condition, otherwise.Address()), hint: p.hint}
}

// Constant promises that no running kernel writes what is loaded through the pointer.
func (p Pointer) Constant() Pointer { return p.hinted(".nc") }

// Coherent loads past the multiprocessor's cache, to see what other blocks have stored.
func (p Pointer) Coherent() Pointer { return p.hinted(".cg") }

func (p Pointer) hinted(hint string) Pointer {
	p.in(false, "a cache hint")
	p.hint = hint
	return p
}

// vector returns an access's type suffix and its operand.
func (p Pointer) vector(values []Value) (suffix, operand string) {
	k, n := p.base.k, len(values)
	if n != 1 && n != 2 && n != 4 {
		k.Failf("an access takes 1, 2 or 4 values, not %d", n)
		return "", ""
	}
	t := values[0].t
	k.all(t, n, values)
	if t.Size() == 0 || n*t.Size() > 16 {
		k.Failf("an access cannot take %d of %v", n, t)
	}
	if n == 1 {
		return "." + t.bits(), values[0].name
	}
	return fmt.Sprintf(".v%d.%s", n, t.bits()), braces(values)
}

// LoadInto overwrites 1, 2 or 4 registers with consecutive values, which are
// aligned to their total size.
func (p Pointer) LoadInto(values ...Value) {
	suffix, operand := p.vector(values)
	p.base.k.emit("ld"+p.space()+p.hint+suffix, values, []Value{p.base}, operand, p.address())
}

// Load reads one value.
func (p Pointer) Load(t Type) Value { return p.LoadVector(t, 1)[0] }

// LoadVector reads 1, 2 or 4 consecutive values.
func (p Pointer) LoadVector(t Type, n int) []Value {
	values := p.base.k.Registers(t, n)
	p.LoadInto(values...)
	return values
}

// LoadIf is LoadVector where the condition holds. Elsewhere it gives zeros.
func (p Pointer) LoadIf(condition Value, t Type, n int) []Value {
	values := p.base.k.Vars(t, n, 0)
	p.base.k.When(condition, func() { p.LoadInto(values...) })
	return values
}

// Store writes 1, 2 or 4 consecutive values.
func (p Pointer) Store(values ...Value) {
	suffix, operand := p.vector(values)
	p.base.k.emit("st"+p.space()+suffix, nil, nil, p.address(), operand)
}

// LoadBytes reads an unsigned number of 1, 2 or 4 bytes as a U32.
func (p Pointer) LoadBytes(size int) Value {
	v := p.base.k.register(U32)
	p.base.k.emit("ld"+p.space()+p.hint+p.unsigned(size), []Value{v}, []Value{p.base}, v.name, p.address())
	return v
}

// StoreBytes writes the low 1, 2 or 4 bytes of a U32.
func (p Pointer) StoreBytes(size int, v Value) {
	p.base.k.emit("st"+p.space()+p.unsigned(size), nil, nil, p.address(), p.base.k.operand(U32, v).name)
}

func (p Pointer) unsigned(size int) string {
	if size != 1 && size != 2 && size != 4 {
		p.base.k.Failf("a number has 1, 2 or 4 bytes, not %d", size)
	}
	return fmt.Sprint(".u", 8*size)
}

// StoreIf is Store where the condition holds.
func (p Pointer) StoreIf(condition Value, values ...Value) {
	p.base.k.When(condition, func() { p.Store(values...) })
}

// Prefetch starts to bring the address's line into the second-level cache.
func (p Pointer) Prefetch() {
	p.in(false, "a prefetch")
	p.base.k.emit("prefetch.global.L2", nil, nil, p.address())
}

func (p Pointer) atomic(op string, x Operand) Value {
	k := p.base.k
	old := k.register(U32)
	k.emit("atom"+p.space()+"."+op+".u32", []Value{old}, nil, old.name, p.address(), k.operand(U32, x).name).varies = perThread
	return old
}

// AtomicMax raises a U32 to at least x, and returns what it was.
func (p Pointer) AtomicMax(x Operand) Value { return p.atomic("max", x) }

// AtomicInc adds 1 to a U32, or makes it 0 if it has reached last, and returns what it was.
func (p Pointer) AtomicInc(last Operand) Value { return p.atomic("inc", last) }

// FencedInc is AtomicInc between two Fences, at the cost of one.
func (p Pointer) FencedInc(last Operand) Value { return p.atomic("acq_rel.gpu.inc", last) }

// Fence orders the thread's accesses to memory as the whole card sees them.
func (k *Kernel) Fence() { k.emit("fence.acq_rel.gpu", nil, nil) }

// CopyAsync starts to fill 16 bytes of shared memory with the given number of bytes
// from global memory, 16 or 0, and then zeros.
func (p Pointer) CopyAsync(from Pointer, bytes Operand) {
	k := p.base.k
	k.need(SM80, "cp.async")
	p.in(true, "cp.async")
	from.in(false, "cp.async")
	k.emit("cp.async.cg.shared.global", nil, nil, p.address(), from.address(), "16", k.operand(U32, bytes).name)
}

// CommitCopies closes a group of the thread's CopyAsync calls.
func (k *Kernel) CommitCopies() {
	k.need(SM80, "cp.async")
	k.emit("cp.async.commit_group", nil, nil)
}

// AwaitCopies waits until at most that many of the thread's groups are under way.
func (k *Kernel) AwaitCopies(pending int) {
	k.need(SM80, "cp.async")
	k.emit("cp.async.wait_group", nil, nil, fmt.Sprint(pending))
}
