package voice

import "math"

// spread is what the channels of a tensor are expected to be. A batch norm's weights tell it without any audio.
type spread struct{ means, variances []float32 }

// spread returns that of a batch norm's output.
func (l *loader) spread(name string, channels int) spread {
	s := spread{l.read(name+".bias", channels), l.read(name+".weight", channels)}
	for i, gain := range s.variances {
		s.variances[i] = gain * gain
	}
	return s
}

// rectified returns the spread after a ReLU, if the channels are normal.
func (s spread) rectified() spread {
	r := spread{make([]float32, len(s.means)), make([]float32, len(s.means))}
	for i := range s.means {
		mean, deviation := float64(s.means[i]), math.Sqrt(float64(s.variances[i])+math.SmallestNonzeroFloat32)
		z := mean / deviation
		above, density := math.Erfc(-z/math.Sqrt2)/2, math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
		first := mean*above + deviation*density
		second := mean*first + deviation*deviation*above
		r.means[i], r.variances[i] = float32(first), float32(max(second-first*first, 0))
	}
	return r
}

// add makes s the spread of a sum, if its terms are independent.
func (s spread) add(other spread) spread {
	for i := range s.means {
		s.means[i] += other.means[i]
		s.variances[i] += other.variances[i]
	}
	return s
}
