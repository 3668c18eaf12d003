package celt

const maxFineBits = 8

// readCoarseLevels reads each band's level in steps of 6 dB, against a guess from the last frame and the bands below.
func (d *Decoder) readCoarseLevels() {
	r, model := &d.coder, &levelModels[d.scale][0]
	kept, lost := levelsKept[d.scale], stepsLost[d.scale]
	if alone := r.left() >= 3 && r.flag(3); alone {
		model, kept, lost = &levelModels[d.scale][1], 0, 4915.0/32768
	}
	var below float32
	for i := range d.end {
		steps := -1
		switch left := r.left(); {
		case left >= 15:
			steps = r.laplace(uint32(model[2*i])<<7, uint32(model[2*i+1])<<6)
		case left >= 2:
			steps = [3]int{0, -1, 1}[r.symbol([]uint8{2, 1, 0}, 2)]
		case left == 1 && !r.flag(1):
			steps = 0
		}
		step := float32(steps)
		d.levels[i] = kept*max(d.levels[i], -9) + below + step
		below += step - lost*step
	}
}

func (d *Decoder) readFineLevels() {
	for i, bits := range d.fineBits[:d.end] {
		d.levels[i] += (float32(d.coder.bits(bits))+0.5)/float32(int(1)<<bits) - 0.5
	}
}

// readLastLevelBits spends what the shapes have left on one more bit a band.
func (d *Decoder) readLastLevelBits() {
	for _, later := range [2]bool{false, true} {
		for i := 0; i < d.end && d.coder.left() > 0; i++ {
			if d.fineBits[i] < maxFineBits && d.roundedUp[i] == later {
				d.levels[i] += (float32(d.coder.bits(1)) - 0.5) / float32(int(2)<<d.fineBits[i])
			}
		}
	}
}

func (d *Decoder) rememberLevels() {
	last, before := &d.earlier[0], &d.earlier[1]
	for i := range bands {
		if d.silent {
			d.levels[i] = noEnergy
		}
		switch {
		case i >= d.end:
			d.levels[i], last[i], before[i] = 0, noEnergy, noEnergy
		case d.transient:
			last[i] = min(last[i], d.levels[i])
		default:
			last[i], before[i] = d.levels[i], last[i]
		}
	}
}
