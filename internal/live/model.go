package live

import "time"

// ModelFor returns the largest model whose encoder takes at most a third of the latency
// for a whole window, given the time that tiny's takes. A device that is too slow for any is a CPU,
// where base's thinned passes cost less than tiny's whole ones.
func ModelFor(tiny, latency time.Duration, translate bool) string {
	largest := "turbo"
	if translate {
		largest = "large-v3" // It has the same encoder, and turbo cannot translate.
	}
	// The work of each encoder, in multiples of tiny's floating-point operations.
	for _, size := range []struct {
		name string
		work float64
	}{{largest, 62}, {"small", 9.3}} {
		if tiny.Seconds()*size.work <= latency.Seconds()/3 {
			return size.name
		}
	}
	return "base"
}
