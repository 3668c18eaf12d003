package kernels

import (
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
)

// A strip is 16 rows of a warp's sums, as a run of ptx.Kernel.MMA's 16x8 tiles.
const (
	stripRows = 16
	// headSums is how many of a strip's sums a lane holds for each HeadSize columns.
	headSums = stripRows * HeadSize / ptx.WarpSize
)

// stage starts to load the terms of a warp's two strips, groupRows apart, and returns a sink that has them
// at hand once awaitStaged has passed: the columns' in the warp's own shared memory, and a row's in each lane.
func (s *sink) stage(room ptx.Pointer, row, column ptx.Value, width int) *sink {
	staged, lane := *s, s.k.Lane()
	if s.scaledRows {
		held := s.rowScale(lane.Div(stripRows).MulAdd(groupRows, lane.Rem(stripRows)).Add(row))
		staged.rowScale = func(index ptx.Value) ptx.Value {
			return held.Broadcast(index.Sub(row).Div(groupRows).MulAdd(stripRows, index.Rem(stripRows)))
		}
	}
	s.k.WarpBarrier()
	for i, terms := range []*ptx.Pointer{&staged.bias, &staged.columnScales} {
		own := room.Plus(F32.Bytes(i * width))
		for first := 0; first < width && [...]bool{s.Bias, s.scaledColumns}[i]; first += 4 * ptx.WarpSize {
			offset := lane.MulAdd(4, first)
			s.k.When(offset.Lt(width).And(column.Add(offset).Lt(s.columns)), func() { own.At(offset, 4).CopyAsync(terms.At(column.Add(offset), 4), 16) })
		}
		*terms = own.At(column, -4)
	}
	s.k.CommitCopies()
	return &staged
}

// stagedBytes is the room that stage needs.
func stagedBytes(width int) int { return F32.Bytes(2 * width) }

func (s *sink) awaitStaged() {
	s.k.AwaitCopies(0)
	s.k.WarpBarrier()
}

// stripRows starts the loads for the lane's two rows of a strip, whose first row is given.
func (s *sink) stripRows(row ptx.Value) [2]sinkRow {
	upper := row.Add(s.k.Lane().Div(4))
	return [2]sinkRow{s.row(upper), s.row(upper.Add(8))}
}

// storeWide finishes a strip whose corner is at a row and at a multiple of HeadSize columns.
func (s *sink) storeWide(row, column ptx.Value, sums []ptx.Value) {
	rows, heads := s.stripRows(row), slices.Collect(slices.Chunk(sums, headSums))
	prepare := func(i int) func() { return s.prepareHead(rows, column.Add(i*HeadSize), heads[i]) }
	if s.AddendRows != 0 {
		loadAhead(len(heads), prepare)
		return
	}
	for i := range heads {
		// The branch also keeps the assembler from starting on later heads, for which it has no registers.
		s.k.If(column.Add(i*HeadSize).Lt(s.columns), func() { prepare(i)() })
	}
}

// storeTall finishes strips of HeadSize columns, one below the other.
func (s *sink) storeTall(row, column ptx.Value, strips [][]ptx.Value) {
	var rows [][2]sinkRow
	for i := range strips {
		rows = append(rows, s.stripRows(row.Add(i*stripRows)))
	}
	loadAhead(len(strips), func(i int) func() { return s.prepareHead(rows[i], column, strips[i]) })
}

// loadAhead starts each part's loads before the last part's stores, which they could not pass.
func loadAhead(parts int, prepare func(part int) (store func())) {
	store := prepare(0)
	for part := 1; part < parts; part++ {
		next := prepare(part)
		store()
		store = next
	}
	store()
}

// prepareHead starts the loads for HeadSize columns of a strip, and returns the rest of the work.
func (s *sink) prepareHead(rows [2]sinkRow, first ptx.Value, sums []ptx.Value) func() {
	inside := first.Lt(s.columns)
	first = first.Min(s.columns - HeadSize)
	column := s.k.Lane().Rem(4).MulAdd(2, first)
	var to [2]ptx.Pointer
	for half := range rows {
		rows[half].live = rows[half].live.And(inside)
		to[half] = s.address(rows[half], column)
	}
	var loaded [HeadSize / 8][2]terms
	for tile := range loaded {
		shared := s.columnTerms(column, 8*tile, 2)
		for half, r := range rows {
			loaded[tile][half] = s.rowTerms(shared, r, to[half], column, 8*tile, 2)
		}
	}
	return func() {
		// Both rows take a column's terms at once, which frees their registers.
		var finished [2][]ptx.Value
		for tile := range loaded {
			for half, r := range rows {
				finished[half] = append(finished[half], s.finish(r, loaded[tile][half], sums[4*tile+2*half:][:2])...)
			}
		}
		for half, r := range rows {
			switch values := finished[half]; {
			case s.Cache.Type == Int8:
				s.storeQuantized(r, first, values)
			case s.Gated:
				for tile := range loaded {
					storeFloats(to[half].Plus(s.Output.Bytes(4*tile)), s.Output, r.live, values[tile:tile+1])
				}
			case s.Output == FP8:
				s.fp8.store(s.address(r, first), r.index, r.live, first.Eq(0), values)
			case s.Output == F16 && s.increases:
				moveQuadHalves(s.k, s.address(r, first), r.live, values, ptx.Pointer.ReduceAdd)
			case s.Output == F16:
				moveQuadHalves(s.k, s.address(r, first), r.live, values, ptx.Pointer.Store)
			case s.increases:
				s.increase(s.address(r, first), r.live, values)
			default:
				for tile := range loaded {
					to[half].Plus(32*tile).StoreIf(r.live, values[2*tile:][:2]...)
				}
			}
		}
	}
}

// increase adds a row to what the output holds. Neighbouring lanes trade, so that each
// has four consecutive values of every sixteen.
func (s *sink) increase(row ptx.Pointer, live ptx.Value, values []ptx.Value) {
	lane := s.k.Lane()
	odd := lane.And(1).Ne(0)
	row = row.At(lane.And(1).MulAdd(8, lane.And(2).Mul(2)), 4)
	for four := range slices.Chunk(values, 4) {
		for i := range 2 {
			got := four[i].Where(odd, four[i+2]).ShuffleXor(1)
			four[i], four[i+2] = got.Where(odd, four[i]), four[i+2].Where(odd, got)
		}
		s.k.When(live, func() { row.ReduceAdd(four...) })
		row = row.Plus(64)
	}
}

func (s *sink) storeQuantized(r sinkRow, first ptx.Value, values []ptx.Value) {
	scale, inverse := Int8.scaleFor(acrossLanes(magnitude(values), 1, 4, ptx.Value.MaxOrNaN))
	line, quad := s.line(r, first), s.k.Lane().Rem(4)
	s.cache.At(line, HeadSize).At(quad, 16).StoreIf(r.live, packBytes(values, inverse)...)
	s.cacheScales.At(line, 4).StoreIf(r.live.And(quad.Eq(0)), scale)
}

// moveQuadHalves stores, or adds, as f16 a row of which four lanes each hold two of every
// eight values. The lanes transpose each 32, so that each writes 16 bytes at once.
func moveQuadHalves(k *ptx.Kernel, row ptx.Pointer, live ptx.Value, values []ptx.Value, move func(ptx.Pointer, ...ptx.Value)) {
	quad := k.Lane().Rem(4)
	row = row.At(quad, 16)
	for words := range slices.Chunk(packHalves(values), 4) {
		for _, mask := range []int{1, 2} {
			high := quad.And(mask).Ne(0)
			for _, i := range []int{0, 3 - mask} {
				got := words[i].Where(high, words[i+mask]).ShuffleXor(mask)
				words[i], words[i+mask] = got.Where(high, words[i]), words[i+mask].Where(high, got)
			}
		}
		k.When(live, func() { move(row, words...) })
		row = row.Plus(64)
	}
}
