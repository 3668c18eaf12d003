package ptxsim

import (
	"fmt"
	"slices"
)

const (
	// A wgmma multiplies groupRows by up to maxColumns, over productBytes of each.
	groupRows    = 64
	stripRows    = groupRows / groupWarps
	maxColumns   = 256
	productBytes = 32
)

// product is a decoded wgmma.mma_async.
type product struct {
	// sums and words are registers. Without words, A is the tile left.
	sums, words         []int
	sumNames, wordNames []string
	left, right         tile
	keeps               int // the place of scale-d
	integer             bool
}

// tile is an operand in shared memory.
type tile struct {
	format
	descriptor int
	// transposed tiles have a row for each step of the sum.
	transposed bool
}

func (d *decoder) product64() action {
	p := &product{sumNames: d.operand(0).names, keeps: d.scalar(3), integer: d.kind(0) == kinds["s32"]}
	p.sums = d.vector(0, len(p.sumNames))
	p.left.format, p.right = d.format(1), tile{format: d.format(2), descriptor: d.scalar(2)}
	d.allow("mma_async", "sync", "aligned", fmt.Sprintf("m64n%dk%d", 2*len(p.sums), productBytes/p.right.size))
	if len(p.sums)%4 != 0 || 2*len(p.sums) > maxColumns || d.kind(0).bits != 32 || p.left.size != p.right.size {
		failf("unknown shape or types")
	}
	if names := d.operand(1).names; len(names) > 1 {
		p.words, p.wordNames = d.vector(1, 4), names
	} else {
		p.left.descriptor = d.scalar(1)
	}
	if !p.integer && (d.literal(4) != 1 || d.literal(5) != 1) {
		failf("negated operands are not known")
	}
	if p.right.size == 2 {
		p.left.transposed, p.right.transposed = p.words == nil && d.literal(6) != 0, d.literal(len(d.operands)-1) != 0
	}
	return func(w *warp, mask uint32) {
		w.together(mask)
		w.products.claim(p.sumNames, p.sums, len(p.sums))
		w.products.claim(p.wordNames, p.words, 0)
		if w.gather() {
			p.run(w.group())
		}
	}
}

// run multiplies at once. The records of registers and of shared memory keep the
// threads off the operands until they have waited.
func (p *product) run(group []*warp) {
	first := group[0]
	reader := func(warps []*warp) *asyncReader {
		return &asyncReader{
			warps: warps, lane: wholeWarp, slot: first.productSlot(), visit: visit{first.products.committed + 1, first.agent + products},
		}
	}
	common := func(place int) uint64 {
		if slices.ContainsFunc(group, func(w *warp) bool { return w.uniform(place) != first.uniform(place) }) {
			failf("the warps of the warpgroup give different operands")
		}
		return first.uniform(place)
	}
	right, keeps := first.right[:2*len(p.sums)], common(p.keeps)&1 != 0
	p.right.load(right, 0, common(p.right.descriptor), reader(group))
	for i, w := range group {
		if p.words == nil {
			p.left.load(w.left[:], i*stripRows, common(p.left.descriptor), reader(group[i:i+1]))
		} else {
			p.left.unpackLeft(w, p.words)
		}
		for j := 0; j < len(p.sums); j += 4 {
			sums := p.sums[j : j+4]
			for _, sum := range sums {
				if !keeps {
					w.registers[sum] = register{}
				}
			}
			w.accumulate(sums, sums, right[2*j:], productBytes/p.right.size, p.integer)
		}
	}
}

// load reads rows of the product's operand, from the first'th on.
func (t tile) load(rows []operandRow, first int, descriptor uint64, r *asyncReader) {
	const swizzle128, baseOffset = 1, 7 << 49
	if descriptor>>62 != swizzle128 || descriptor&baseOffset != 0 {
		failf("the descriptor %#x is not of an aligned tile with the 128-byte swizzle", descriptor)
	}
	field := func(shift int) uint64 { return descriptor >> shift % (1 << 14) * piece }
	start, leading, stride := field(0), field(16), field(32)
	at := func(row, offset int) []byte {
		address := start + uint64(row/8)*stride + uint64(row%8*swizzleSpan) + uint64(offset/swizzleSpan)*leading + uint64(offset%swizzleSpan)
		return r.read(swizzle(address), piece)
	}
	perPiece := piece / t.size
	if !t.transposed {
		for i := range rows {
			t.decode(rows[i][:], at(first+i, 0))
			t.decode(rows[i][perPiece:], at(first+i, piece))
		}
		return
	}
	var values operandRow
	for step := range productBytes / t.size {
		for i := 0; i < len(rows); i += perPiece {
			t.decode(values[:], at(step, (first+i)*t.size))
			for j, v := range values[:perPiece] {
				rows[i+j][step] = v
			}
		}
	}
}
