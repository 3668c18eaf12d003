package ptxsim

// tile is a wgmma's operand in shared memory.
type tile struct {
	format
	descriptor int
	// transposed tiles have a row for each step of the sum.
	transposed bool
}

// load reads rows of the product's operand, from the first'th on.
func (t tile) load(rows []operandRow, first int, descriptor uint64, r *tileReader) {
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

// tileReader records what a wgmma reads for some warps of a warpgroup.
type tileReader struct {
	warps []*warp
	visit visit
	// checked is the last write that it was found to see.
	checked visit
}

func (r *tileReader) read(address uint64, size int) []byte {
	shared, slot := &r.warps[0].shared, productSlots+r.warps[0].first/groupSize
	data, cells, first := shared.locate(address, size)
	reads := shared.slot(slot)[first:]
	for i := range cells {
		c := &cells[i]
		if c.write != r.checked || c.write.time == 0 {
			r.check(first+i, c.write)
		}
		reads[i], c.readers = r.visit, c.readers|1<<slot
	}
	return data
}

func (r *tileReader) check(cell int, write visit) {
	for _, w := range r.warps {
		w.checkWritten(cell, wholeWarp, r.visit)
		if w.ordinary(write.agent) && write.time >= w.known.at(write.agent).fenced {
			failf("%s reads what %s stored at offset %d, with no fence.proxy.async between",
				w.describe(r.visit), w.describe(write), cell<<w.shared.shift)
		}
	}
	r.checked = write
}
