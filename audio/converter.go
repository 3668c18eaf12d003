package audio

// converter turns interleaved frames of one layout into 16 kHz mono. What its
// methods return lasts until the next call.
type converter struct {
	layout    layout
	mixer     *mixer
	resampler *resampler // nil at 16 kHz
}

// newConverter returns a converter which, if it is patient, may give its samples some seconds late.
func newConverter(from layout, channel int, patient bool) *converter {
	c := &converter{layout: from, mixer: newMixer(from, channel)}
	if from.rate != SampleRate {
		c.resampler = newResampler(from.rate, patient)
	}
	return c
}

func (c *converter) convert(frames []float32) []float32 {
	return c.resample(c.mixer.mix(frames), false)
}

// finish returns the samples that were held back for what might follow.
func (c *converter) finish() []float32 {
	return c.resample(c.mixer.finish(), true)
}

func (c *converter) resample(mono []float32, last bool) []float32 {
	if c.resampler == nil {
		return mono
	}
	return c.resampler.resample(mono, last)
}
