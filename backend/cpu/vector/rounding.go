package vector

// Balance rounds some weights of an 8-bit panel's column the other way, so that the errors in each
// group add up to half a step at most. Inputs that are alike within a group, as neighbouring taps are,
// then hardly feel them. exact is the column, and each size of the places in it are a group.
func (f *Format) Balance(panel []byte, lane int, exact []float32, places []int, size int) {
	c := packedColumn{f.layout(), panel, lane, make([]float32, f.Span)}
	terms := Floats(panel[len(exact)*f.Width:])
	perStep := 1 / terms[lane]
	for ; len(places) > 0; places = places[size:] {
		var lost float32
		for _, k := range places[:size] {
			lost += exact[k]*perStep - c.weight(k)
		}
		step := float32(1)
		if lost < 0 {
			step = -1
		}
		for ; lost*step > 0.5; lost -= step {
			best, most := -1, float32(0)
			for _, k := range places[:size] {
				if off := step * (exact[k]*perStep - c.weight(k)); off > most && c.canMove(k, step) {
					best, most = k, off
				}
			}
			if best < 0 {
				break
			}
			panel[c.weightIndex(best, lane)] = byte(int8(c.weight(best) + step))
			terms[f.Width+lane] += step
		}
	}
}

// Unbias adds to the bias of an 8-bit panel's column what its rounding loses of an average row.
func (f *Format) Unbias(panel []byte, lane int, exact, average []float32) {
	c, terms := packedColumn{plainLayout: f.layout(), panel: panel, lane: lane}, Floats(panel[len(exact)*f.Width:])
	var lost float32
	for k, v := range exact {
		lost += (v - terms[lane]*c.weight(k)) * average[k]
	}
	terms[2*f.Width+lane] += lost
}

type packedColumn struct {
	plainLayout
	panel []byte
	lane  int
	spare []float32
}

func (c *packedColumn) weight(k int) float32 { return float32(int8(c.panel[c.weightIndex(k, c.lane)])) }

// canMove reports whether a weight's span stays safe if it moves by a step.
func (c *packedColumn) canMove(k int, step float32) bool {
	span := k
	if c.span > 1 {
		span = k/(2*c.span)*2 + k>>1&1
	}
	for i := range c.spare {
		at := c.spanAt(span, i)
		if c.spare[i] = c.weight(at); at == k {
			c.spare[i] += step
		}
	}
	return c.load(c.spare) <= 127
}
