package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"strings"
)

// neon is arm64's Advanced SIMD. Go's assembler lacks most of its float
// instructions, so vector instructions are written as words, with Arm's mnemonic
// beside each.
type neon struct {
	constantPool
	text, body strings.Builder
	// frame has the offset of each argument and of the result, and size that of all.
	frame map[string]field
	size  int
}

type field struct {
	offset int
	kind   string
}

const (
	// spareScalar and spareVector are kept for use within one of the machine's methods.
	spareScalar = "R19"
	spareVector = 31
	scalarCount = 18 // R18 belongs to the platform
)

func newNEON() *neon {
	m := &neon{constantPool: constantPool{top: spareVector}}
	m.text.WriteString("#include \"textflag.h\"\n")
	return m
}

func (m *neon) lanes() int                        { return 4 }
func (m *neon) registers() (scalars, vectors int) { return scalarCount, spareVector }
func (m *neon) assembly() ([]byte, error)         { return []byte(m.text.String()), nil }

func (m *neon) line(format string, operands ...any) {
	fmt.Fprintf(&m.body, "\t"+format+"\n", operands...)
}

// opcode is an instruction whose registers are all 0.
type opcode struct {
	name string
	bits uint32
}

// emit writes an instruction with the registers Vd, Vn and, if it has one, Vm.
func (m *neon) emit(op opcode, registers ...int) {
	var names []string
	for i, register := range registers {
		op.bits |= uint32(register) << [...]int{0, 5, 16}[i]
		names = append(names, fmt.Sprint("v", register))
	}
	m.line("WORD $0x%08x // %s %s", op.bits, op.name, strings.Join(names, ", "))
}

func (m *neon) begin(name, signature string) {
	parsed, err := parser.ParseExpr("func" + signature)
	if err != nil {
		panic(err)
	}
	m.frame, m.size = map[string]field{}, 0
	place := func(name string, kind ast.Expr) {
		text, size := types.ExprString(kind), 24 // a slice's
		if basic, ok := map[string]int{"int": 8, "float32": 4, "bool": 1}[text]; ok {
			size = basic
		}
		m.size += -m.size & (min(size, 8) - 1)
		m.frame[name] = field{m.size, text}
		m.size += size
	}
	function := parsed.(*ast.FuncType)
	for _, parameter := range function.Params.List {
		for _, name := range parameter.Names {
			place(name.Name, parameter.Type)
		}
	}
	if function.Results != nil {
		m.size += -m.size & 7
		place("ret", function.Results.List[0].Type)
	}
	fmt.Fprintf(&m.text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, signature, m.size)
}

func (m *neon) end() {
	m.release(func(c vector, register int) {
		fmt.Fprintf(&m.text, "\tVMOVQ $0x%08x%08x, $0x%08x%08x, V%d\n", c.lane(1), c.lane(0), c.lane(3), c.lane(2), register)
	})
	m.line("RET")
	m.text.WriteString(m.body.String())
	m.body.Reset()
}

func (m *neon) argument(dst scalar, name string) {
	name, length := strings.CutSuffix(name, ".len")
	switch f := m.frame[name]; {
	case length:
		m.line("MOVD %s_len+%d(FP), R%d", name, f.offset+8, dst)
	case f.kind == "bool":
		m.line("MOVBU %s+%d(FP), R%d", name, f.offset, dst)
	case f.kind == "int":
		m.line("MOVD %s+%d(FP), R%d", name, f.offset, dst)
	default:
		m.line("MOVD %s_base+%d(FP), R%d", name, f.offset, dst)
	}
}

func (m *neon) floatArgument(dst vector, name string) {
	m.line("FMOVS %s+%d(FP), F%d", name, m.frame[name].offset, m.number(dst))
	m.line("VDUP V%d.S[0], V%[1]d.S4", dst.register)
}

func (m *neon) result(src vector) {
	m.line("FMOVS F%d, ret+%d(FP)", src.register, m.frame["ret"].offset)
}

func (m *neon) set(dst scalar, value int)      { m.line("MOVD $%d, R%d", value, dst) }
func (m *neon) offset(dst, src scalar, by int) { m.line("ADD $%d, R%d, R%d", by, src, dst) }
func (m *neon) loadScalar(dst, base scalar)    { m.line("MOVD (R%d), R%d", base, dst) }
func (m *neon) label(name string)              { fmt.Fprintf(&m.body, "\n%s:\n", name) }
func (m *neon) jump(label string)              { m.line("B %s", label) }

func (m *neon) index(dst, base, src scalar, shift int) {
	m.line("ADD R%d<<%d, R%d, R%d", src, shift, base, dst)
}

func (m *neon) branch(a scalar, c condition, value int, label string) {
	m.line("CMP $%d, R%d", value, a)
	m.line("%s %s", map[condition]string{less: "BLT", equal: "BEQ", notLess: "BGE"}[c], label)
}

func (m *neon) branchBelow(a, b scalar, label string) {
	m.line("CMP R%d, R%d", b, a)
	m.line("BLO %s", label)
}

func (m *neon) prefetch(base scalar, offset, level int) {
	m.line("PRFM %d(R%d), PLDL%dKEEP", offset, base, level)
}

func (m *neon) load(dst vector, base scalar, offset int) {
	m.line("FMOVQ %d(R%d), F%d", offset, base, m.number(dst))
}

func (m *neon) store(base scalar, offset int, src vector) {
	m.line("FMOVQ F%d, %d(R%d)", src.register, offset, base)
}

func (m *neon) broadcast(dst vector, base scalar, offset int) {
	m.line("ADD $%d, R%d, %s", offset, base, spareScalar)
	m.line("VLD1R (%s), [V%d.S4]", spareScalar, m.number(dst))
}

func (m *neon) storeLane(base scalar, offset int, src vector) {
	m.line("FMOVS F%d, %d(R%d)", src.register, offset, base)
}

func (m *neon) storeBytes(base scalar, src []vector) {
	a, b, c, d := src[0].register, src[1].register, src[2].register, src[3].register
	for _, pair := range [][2]int{{a, b}, {c, d}} {
		m.emit(opcode{"sqxtun.4h", 0x2e612800}, pair[0], pair[0])
		m.emit(opcode{"sqxtun2.8h", 0x6e612800}, pair[0], pair[1])
	}
	m.emit(opcode{"uqxtn.8b", 0x2e214800}, a, a)
	m.emit(opcode{"uqxtn2.16b", 0x6e214800}, a, c)
	m.store(base, 0, src[0])
}

func (m *neon) spread(dst vector, src scalar) { m.line("VDUP R%d, V%d.S4", src, m.number(dst)) }

func (m *neon) move(dst, src vector) {
	if src == word(0) {
		m.line("VMOVI $0, V%d.B16", m.number(dst))
		return
	}
	m.line("VMOV V%d.B16, V%d.B16", m.number(src), m.number(dst))
}

var opcodes = map[operation]opcode{
	add: {"fadd.4s", 0x4e20d400}, subtract: {"fsub.4s", 0x4ea0d400},
	multiply: {"fmul.4s", 0x6e20dc00}, divide: {"fdiv.4s", 0x6e20fc00},
	maximum: {"fmax.4s", 0x4e20f400}, minimum: {"fmin.4s", 0x4ea0f400},
	and: {"and.16b", 0x4e201c00}, or: {"orr.16b", 0x4ea01c00}, xor: {"eor.16b", 0x6e201c00},
	greater: {"fcmgt.4s", 0x6ea0e400}, truncate: {"fcvtzs.4s", 0x4ea1b800},
	addIntegers: {"add.4s", 0x4ea08400}, subtractIntegers: {"sub.4s", 0x6ea08400}, multiplyIntegers: {"mul.4s", 0x4ea09c00},
	squareRoot: {"fsqrt.4s", 0x6ea1f800}, toInteger: {"fcvtns.4s", 0x4e21a800}, toFloat: {"scvtf.4s", 0x4e21d800},
}

func (m *neon) unary(op operation, dst, src vector) {
	m.emit(opcodes[op], m.number(dst), m.number(src))
}

func (m *neon) binary(op operation, dst, a, b vector) {
	m.emit(opcodes[op], m.number(dst), m.number(a), m.number(b))
}

func (m *neon) shiftLeft(dst, src vector, bits int) {
	m.line("VSHL $%d, V%d.S4, V%d.S4", bits, src.register, m.number(dst))
}

func (m *neon) shiftRight(dst, src vector, bits int) {
	m.line("VUSHR $%d, V%d.S4, V%d.S4", bits, src.register, m.number(dst))
}

func (m *neon) multiplyAdd(dst, a, b, c vector) {
	fmla := opcode{"fmla.4s", 0x4e20cc00}
	if dst == c {
		m.emit(fmla, m.number(dst), m.number(a), m.number(b))
		return
	}
	m.line("VMOV V%d.B16, V%d.B16", m.number(c), spareVector)
	m.emit(fmla, spareVector, m.number(a), m.number(b))
	m.line("VMOV V%d.B16, V%d.B16", spareVector, m.number(dst))
}

func (m *neon) swap(dst, src vector, distance int) {
	if distance == 1 {
		m.line("VREV64 V%d.S4, V%d.S4", src.register, m.number(dst))
		return
	}
	m.line("VEXT $8, V%d.B16, V%[1]d.B16, V%d.B16", src.register, m.number(dst))
}
