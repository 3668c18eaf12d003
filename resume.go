package whisper

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/whisper/whisper/internal/journal"
)

// journalPath names a request's journal by the weights, and by the precision if that is a finer one than
// the default. So a job carries on with other threads, another batch size or another device.
func (m *Model) journalPath(r Request) string {
	at, precision := m.placed.Load(), cmp.Or(m.options.Precision, auto)
	fingerprint := at.weights
	if precision == "f32" || precision == "f16" {
		fingerprint += "|" + precision
	}
	return journal.Path(r, fingerprint, at.formerFingerprints(precision))
}

// formerFingerprints are those of the first release, which also named the device, with its threads, and the
// batch size. A card's default was then f16, in batches of up to 64.
func (p *placement) formerFingerprints(precision string) iter.Seq[string] {
	return func(yield func(string) bool) {
		named := func(device string, batchSize int) bool {
			return yield(fmt.Sprint(p.weights, "|", device, "|", precision, "|", batchSize))
		}
		if kernels, _, onCPU := strings.Cut(p.Device, "threads: "); onCPU {
			for threads := 1; threads <= maxThreads && named(fmt.Sprintf("%sthreads: %d)", kernels, threads), p.BatchSize); {
				threads++
			}
			return
		}
		device := p.Device
		if precision == auto {
			device = strings.NewReplacer("int8)", "f16)", "fp8)", "f16)").Replace(device)
		}
		for size := max(p.BatchSize, 64); size > 0 && named(device, size); {
			size--
		}
	}
}
