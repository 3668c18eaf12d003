package vulkan_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/conformance"
	"github.com/whisper/whisper/backend/vulkan"
)

// variant is one tier of one adapter.
type variant struct {
	vulkan.Adapter
	options vulkan.Options
}

func (v variant) String() string { return fmt.Sprintf("%d-%s", v.options.Ordinal, v.options.Tier) }

func (v variant) open() (backend.Device, error) { return vulkan.New(v.options) }

func (v variant) suite(sizes []conformance.Size) conformance.Options {
	return conformance.Options{Open: v.open, Precision: conformance.F16, Sizes: sizes}
}

// variants returns all that this machine runs. Only make lavapipe insists on one.
func variants(t testing.TB) (all []variant) {
	adapters, err := vulkan.Adapters()
	if err != nil && !errors.Is(err, vulkan.ErrNoDriver) {
		t.Fatal(err)
	}
	for ordinal, adapter := range adapters {
		for _, tier := range adapter.Tiers {
			all = append(all, variant{adapter, vulkan.Options{Ordinal: ordinal, Tier: tier}})
		}
	}
	if len(all) == 0 {
		t.Skip("needs a Vulkan device")
	}
	return all
}

func TestConformance(t *testing.T) {
	for _, v := range variants(t) {
		t.Run(v.String(), func(t *testing.T) {
			t.Parallel()
			sizes := conformance.Small()
			if !v.Software {
				sizes = append(sizes, conformance.Full()...)
			}
			conformance.Run(t, v.suite(sizes))
		})
	}
}

func BenchmarkOps(b *testing.B) {
	for _, v := range variants(b) {
		b.Run(v.String(), func(b *testing.B) { conformance.Benchmark(b, v.suite(conformance.Full())) })
	}
}
