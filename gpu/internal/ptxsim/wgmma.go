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
	format
	// sums and words are registers. Without words, A is the tile left.
	sums, words         []int
	sumNames, wordNames []string
	left, right         tile
	// fresh drops the old sums.
	fresh, integer bool
}

func (d *decoder) product64() action {
	p := &product{format: d.format(), sumNames: d.operand(0).names, fresh: d.literal(3) == 0, integer: d.kind(0) == kinds["s32"]}
	p.sums, p.right = d.vector(0, len(p.sumNames)), tile{format: p.format, descriptor: d.scalar(2)}
	d.allow("mma_async", "sync", "aligned", fmt.Sprintf("m64n%dk%d", 2*len(p.sums), productBytes/p.size))
	if len(p.sums)%4 != 0 || 2*len(p.sums) > maxColumns || d.kind(0).bits != 32 {
		failf("unknown shape or types")
	}
	if names := d.operand(1).names; len(names) > 1 {
		p.words, p.wordNames = d.vector(1, 4), names
	} else {
		p.left = tile{format: p.format, descriptor: d.scalar(1)}
	}
	if !p.integer && (d.literal(4) != 1 || d.literal(5) != 1) {
		failf("negated operands are not known")
	}
	if p.size == 2 {
		if p.words == nil && d.literal(6) != 0 {
			failf("a transposed A is not known")
		}
		p.right.transposed = d.literal(len(d.operands)-1) != 0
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
	reader := func(warps []*warp) *tileReader {
		return &tileReader{warps: warps, visit: visit{first.products.committed + 1, first.agent + products}}
	}
	common := func(place int) uint64 {
		if slices.ContainsFunc(group, func(w *warp) bool { return w.uniform(place) != first.uniform(place) }) {
			failf("the warps of the warpgroup give different operands")
		}
		return first.uniform(place)
	}
	right := first.right[:2*len(p.sums)]
	p.right.load(right, 0, common(p.right.descriptor), reader(group))
	for i, w := range group {
		if p.words == nil {
			p.left.load(w.left[:], i*stripRows, common(p.left.descriptor), reader(group[i:i+1]))
		} else {
			p.unpackLeft(w, p.words)
		}
		for j := 0; j < len(p.sums); j += 4 {
			sums := p.sums[j : j+4]
			for _, sum := range sums {
				if p.fresh {
					w.registers[sum] = register{}
				}
			}
			w.accumulate(sums, sums, right[2*j:], productBytes/p.size, p.integer)
		}
	}
}
