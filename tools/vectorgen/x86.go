package main

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is AVX2 with 8 lanes, and AVX-512 with 16. AVX2 reads constants from memory.
// AVX-512 pools them, for Go aligns data to 32 bytes at most.
type x86 struct {
	*build.Context
	constantPool
	width  int
	tables map[string]operand.Mem
	// frame is the stack memory that the tiles of a function share.
	frame operand.Mem
}

var generalRegisters = []reg.GPPhysical{
	reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14,
}

func newX86(lanes int) *x86 {
	return &x86{Context: build.NewContext(), constantPool: constantPool{top: 2 * lanes}, width: lanes, tables: map[string]operand.Mem{}}
}

func (m *x86) lanes() int                        { return m.width }
func (m *x86) registers() (scalars, vectors int) { return len(generalRegisters), 2 * m.width }
func (m *x86) rowBias(layout) float64            { return 0 }

func (m *x86) begin(name, signature string) {
	m.Function(name)
	m.frame = operand.Mem{}
	m.Attributes(attr.NOSPLIT)
	m.SignatureExpr("func" + signature)
}

func (m *x86) end() {
	m.VZEROUPPER()
	m.RET()
	file, _ := m.Result() // assembly reports the errors
	function := file.Functions()[len(file.Functions())-1]
	body := function.Nodes
	function.Nodes = nil
	m.release(func(constant vector, register int) {
		m.VMOVUPS(m.stored(constant), reg.Vector.Lookup(reg.Index(register), reg.S512))
	})
	function.Nodes = append(function.Nodes, body...)
}

func (m *x86) assembly() ([]byte, error) {
	file, err := m.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	_, text, _ = bytes.Cut(text, []byte("\n\n")) // avo's own heading
	return text, err
}

func general(s scalar) reg.GPPhysical { return generalRegisters[s] }

func memory(base scalar, offset int) operand.Mem {
	return operand.Mem{Base: general(base), Disp: offset}
}

func lowLanes(v vector) reg.Register { return reg.Vector.Lookup(reg.Index(v.register), reg.S128) }

func (m *x86) operand(v vector) operand.Op {
	switch {
	case m.width == 16:
		return reg.Vector.Lookup(reg.Index(m.number(v)), reg.S512)
	case v.constant:
		return m.stored(v)
	}
	return reg.Vector.Lookup(reg.Index(v.register), reg.S256)
}

func (m *x86) stored(constant vector) operand.Mem {
	return m.table(fmt.Sprintf("lanes%08x_%d", constant.bits, constant.split), constant.lane)
}

// table returns a vector in read-only memory.
func (m *x86) table(name string, lane func(int) uint32) operand.Mem {
	if _, ok := m.tables[name]; !ok {
		m.tables[name] = m.StaticGlobal(name)
		m.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := 0; i < m.width; i += 2 {
			m.AppendDatum(operand.U64(uint64(lane(i+1))<<32 | uint64(lane(i))))
		}
	}
	return m.tables[name]
}

func (m *x86) argument(dst scalar, name string) {
	name, length := strings.CutSuffix(name, ".len")
	component := m.Param(name)
	if length {
		component = component.Len()
	} else if _, err := component.Resolve(); err != nil { // not a basic type, so a slice
		component = component.Base()
	}
	m.Load(component, general(dst))
}

func (m *x86) floatArgument(dst vector, name string) {
	argument, err := m.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	m.VMOVSS(argument.Addr, lowLanes(dst))
	m.VBROADCASTSS(lowLanes(dst), m.operand(dst))
}

func (m *x86) result(src vector) {
	result, err := m.ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	m.VMOVSS(lowLanes(src), result.Addr)
}

func (m *x86) set(dst scalar, value int)      { m.MOVQ(operand.I32(value), general(dst)) }
func (m *x86) offset(dst, src scalar, by int) { m.LEAQ(memory(src, by), general(dst)) }
func (m *x86) loadScalar(dst, base scalar)    { m.MOVQ(memory(base, 0), general(dst)) }
func (m *x86) label(name string)              { m.Label(name) }
func (m *x86) jump(label string)              { m.JMP(operand.LabelRef(label)) }

func (m *x86) index(dst, base, src scalar, shift int) {
	m.LEAQ(memory(base, 0).Idx(general(src), 1<<shift), general(dst))
}

func (m *x86) branch(a scalar, c condition, value int, label string) {
	m.CMPQ(general(a), operand.I32(value))
	map[condition]func(operand.Op){less: m.JLT, equal: m.JEQ, notLess: m.JGE}[c](operand.LabelRef(label))
}

func (m *x86) branchBelow(a, b scalar, label string) {
	m.CMPQ(general(a), general(b))
	m.JCS(operand.LabelRef(label))
}

func (m *x86) prefetch(base scalar, offset, level int) {
	map[int]func(operand.Op){1: m.PREFETCHT0, 2: m.PREFETCHT1}[level](memory(base, offset))
}

func (m *x86) load(dst vector, base scalar, offset int) {
	m.VMOVUPS(memory(base, offset), m.operand(dst))
}

func (m *x86) store(base scalar, offset int, src vector) {
	m.VMOVUPS(m.operand(src), memory(base, offset))
}

func (m *x86) broadcast(dst vector, base scalar, offset int) {
	m.VBROADCASTSS(memory(base, offset), m.operand(dst))
}

func (m *x86) storeLane(base scalar, offset int, src vector) {
	m.VMOVSS(lowLanes(src), memory(base, offset))
}

func (m *x86) storeBytes(base scalar, src []vector) {
	a, b, c, d := m.operand(src[0]), m.operand(src[1]), m.operand(src[2]), m.operand(src[3])
	m.VPACKSSDW(b, a, a)
	m.VPACKSSDW(d, c, c)
	m.VPACKUSWB(c, a, a)
	// The packs work within 128 bits, which leaves groups of four bytes interleaved.
	parts := m.width / 4
	m.VMOVUPS(m.table("byteOrder", func(i int) uint32 { return uint32(i%parts*4 + i/parts) }), b)
	m.VPERMD(a, b, a)
	m.VMOVUPS(a, memory(base, 0))
}

func (m *x86) spread(dst vector, src scalar) {
	m.VMOVQ(general(src), lowLanes(dst))
	m.VPBROADCASTD(lowLanes(dst), m.operand(dst))
}

func (m *x86) move(dst, src vector) {
	if src == word(0) {
		m.VXORPS(lowLanes(dst), lowLanes(dst), lowLanes(dst))
		return
	}
	m.VMOVUPS(m.operand(src), m.operand(dst))
}

func (m *x86) instruction(op operation) func(...operand.Op) {
	return map[operation]func(...operand.Op){
		add: m.VADDPS, subtract: m.VSUBPS, multiply: m.VMULPS, divide: m.VDIVPS, maximum: m.VMAXPS, minimum: m.VMINPS,
		and: m.VANDPS, or: m.VORPS, xor: m.VXORPS, greater: m.compareGreater,
		addIntegers: m.VPADDD, subtractIntegers: m.VPSUBD, multiplyIntegers: m.VPMULLD,
		squareRoot: m.VSQRTPS, toInteger: m.VCVTPS2DQ, truncate: m.VCVTTPS2DQ, toFloat: m.VCVTDQ2PS,
	}[op]
}

// compareGreater is for AVX2 only: AVX-512 compares into a mask register.
func (m *x86) compareGreater(operands ...operand.Op) {
	const greaterOrdered = operand.U8(0x1e)
	m.VCMPPS(append([]operand.Op{greaterOrdered}, operands...)...)
}

func (m *x86) unary(op operation, dst, src vector) { m.instruction(op)(m.operand(src), m.operand(dst)) }

func (m *x86) binary(op operation, dst, a, b vector) {
	m.instruction(op)(m.operand(b), m.operand(a), m.operand(dst))
}

func (m *x86) shiftLeft(dst, src vector, bits int) {
	m.VPSLLD(operand.U8(bits), m.operand(src), m.operand(dst))
}

func (m *x86) shiftRight(dst, src vector, bits int) {
	m.VPSRLD(operand.U8(bits), m.operand(src), m.operand(dst))
}

func (m *x86) multiplyAdd(dst, a, b, c vector) {
	switch {
	case dst == c:
		m.VFMADD231PS(m.operand(b), m.operand(a), m.operand(dst))
	case b.constant:
		m.VFMADD132PS(m.operand(b), m.operand(c), m.operand(dst))
	default:
		m.VFMADD213PS(m.operand(c), m.operand(b), m.operand(dst))
	}
}

func (m *x86) swap(dst, src vector, distance int) {
	// These orders of four parts exchange their neighbours, and their halves.
	const neighbours, halves = operand.U8(0xb1), operand.U8(0x4e)
	from, to := m.operand(src), m.operand(dst)
	switch {
	case distance == 1:
		m.VSHUFPS(neighbours, from, from, to)
	case distance == 2:
		m.VSHUFPS(halves, from, from, to)
	case m.width == 8:
		m.VPERM2F128(operand.U8(1), from, from, to)
	case distance == 4:
		m.VSHUFF32X4(neighbours, from, from, to)
	default:
		m.VSHUFF32X4(halves, from, from, to)
	}
}
