package flac

// predictor guesses a sample from those before it.
type predictor struct {
	order int
	// weights start with that of the latest sample.
	weights [32]int64
	shift   uint
}

var fixedPredictors = [...]predictor{
	{},
	{order: 1, weights: [32]int64{1}},
	{order: 2, weights: [32]int64{2, -1}},
	{order: 3, weights: [32]int64{3, -3, 1}},
	{order: 4, weights: [32]int64{4, -6, 4, -1}},
}

func (p *predictor) read(b *bitReader) (ok bool) {
	precision, shift := b.read(4)+1, b.signed(5)
	for i := range p.order {
		p.weights[i] = b.signed(precision)
	}
	p.shift = uint(shift)
	return precision < 16 && shift >= 0
}

// restore adds the guesses to what follows the first samples. The orders that encoders use have unrolled loops.
func restore[T sample](p *predictor, samples []T) {
	switch {
	case p.order <= 8 && len(samples) > 8:
		restoreAny(p, samples[:8])
		restore8(p, samples)
	case p.order <= 12 && len(samples) > 12:
		restoreAny(p, samples[:12])
		restore12(p, samples)
	default:
		restoreAny(p, samples)
	}
}

func restoreAny[T sample](p *predictor, samples []T) {
	for i := p.order; i < len(samples); i++ {
		var sum int64
		for k, weight := range p.weights[:p.order] {
			sum += weight * int64(samples[i-1-k])
		}
		samples[i] += T(sum >> p.shift)
	}
}

func restore8[T sample](p *predictor, samples []T) {
	w, shift, latest := &p.weights, p.shift&31, samples[7]
	for i := range len(samples) - 8 {
		s := (*[9]T)(samples[i : i+9])
		sum := w[7]*int64(s[0]) + w[6]*int64(s[1]) + w[5]*int64(s[2]) + w[4]*int64(s[3]) + w[3]*int64(s[4]) + w[2]*int64(s[5]) + w[1]*int64(s[6])
		latest = s[8] + T((sum+w[0]*int64(latest))>>shift)
		s[8] = latest
	}
}

func restore12[T sample](p *predictor, samples []T) {
	w, shift, latest := &p.weights, p.shift&31, samples[11]
	for i := range len(samples) - 12 {
		s := (*[13]T)(samples[i : i+13])
		sum := w[11]*int64(s[0]) + w[10]*int64(s[1]) + w[9]*int64(s[2]) + w[8]*int64(s[3]) + w[7]*int64(s[4]) + w[6]*int64(s[5]) +
			w[5]*int64(s[6]) + w[4]*int64(s[7]) + w[3]*int64(s[8]) + w[2]*int64(s[9]) + w[1]*int64(s[10])
		latest = s[12] + T((sum+w[0]*int64(latest))>>shift)
		s[12] = latest
	}
}
