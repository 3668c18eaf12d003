package transcript

// Corrector applies replacements to segments as they come, as a Writer does, for text that goes to no file.
type Corrector struct {
	replacer *replacer
	done     collector
}

// NewCorrector returns a Corrector. Without rules it changes nothing.
func NewCorrector(rules []Replacement) (*Corrector, error) {
	c, options := new(Corrector), Options{Replacements: rules}
	if err := options.Validate(); err != nil {
		return nil, err
	}
	if len(rules) > 0 {
		c.replacer = newReplacer(options, &c.done)
	}
	return c, nil
}

// Add takes the next segments, and returns those that are corrected. It holds one back while its last words may
// start a phrase, and drops one that has lost all its text.
func (c *Corrector) Add(segments ...Segment) []Segment {
	if c.replacer == nil {
		return segments
	}
	for _, segment := range segments {
		_ = c.replacer.add(segment) // a collector never fails
	}
	return c.done.take()
}

// Flush returns the segment that is held back, if there is one.
func (c *Corrector) Flush() []Segment {
	if c.replacer != nil {
		_ = c.replacer.flush() // a collector never fails
	}
	return c.done.take()
}

// collector is an encoder that keeps its segments.
type collector struct{ segments []Segment }

func (c *collector) add(segment Segment) error {
	if segment.Text != "" || segment.Discarded != "" {
		c.segments = append(c.segments, segment)
	}
	return nil
}

func (*collector) flush() error      { return nil }
func (*collector) finish(Info) error { return nil }

func (c *collector) take() (segments []Segment) {
	segments, c.segments = c.segments, nil
	return segments
}
