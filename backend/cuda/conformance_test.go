package cuda_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/conformance"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// variant is one way to run the back end.
type variant cuda.Options

func (v variant) String() string { return fmt.Sprintf("%v-%s", v.Tier, v.Precision) }

func (v variant) open() (backend.Device, error) { return cuda.New(cuda.Options(v)) }

func (v variant) suite(sizes []conformance.Size) conformance.Options {
	precisions := map[cuda.Precision]conformance.Precision{cuda.F16: conformance.F16, cuda.Int8: conformance.Int8, cuda.FP8: conformance.FP8}
	return conformance.Options{Open: v.open, Precision: precisions[v.Precision], Sizes: sizes}
}

// variants returns every tier up to the newest, at each precision that it has.
func variants(newest kernels.Tier) (all []variant) {
	for tier := kernels.WMMA; tier <= newest; tier++ {
		all = append(all, variant{Tier: tier, Precision: cuda.F16})
		if tier != kernels.WMMA {
			all = append(all, variant{Tier: tier, Precision: cuda.Int8})
		}
		if tier == kernels.WGMMA {
			all = append(all, variant{Tier: tier, Precision: cuda.FP8})
		}
	}
	return all
}

// The simulated card has so few multiprocessors that small shapes fill it, and so
// take the tilings of large ones. As a GeForce, it sums in f16 where it may.
func TestSimulator(t *testing.T) {
	for _, v := range variants(kernels.WGMMA) {
		v.Driver = gputest.New(gputest.Card{Capability: int(v.Tier.Target()), Multiprocessors: 8, Name: "GeForce"})
		t.Run(v.String(), func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, v.suite(conformance.Small()))
			t.Run("whisper", func(t *testing.T) { matchCPU(t, v, smallShape) })
			t.Run("parakeet", func(t *testing.T) { matchParakeet(t, v, smallParakeet, 5000, 100, 2700) })
			if v.Tier == kernels.MMA && v.Precision == cuda.F16 {
				t.Run("whisper-q5_0", func(t *testing.T) { matchCPU(t, v, smallShape.quantized(quant.Q50)) })
			}
			if v.Precision == cuda.FP8 { // which converts the one format, and keeps the other
				t.Run("whisper-q8_0", func(t *testing.T) { matchCPU(t, v, smallShape.quantized(quant.Q80)) })
				t.Run("whisper-q5_0", func(t *testing.T) { matchCPU(t, v, smallShape.quantized(quant.Q50)) })
			}
		})
	}
}

// cardVariants returns those that the first card runs. Not even WHISPER_TEST_STRICT asks for a card.
func cardVariants(t testing.TB) []variant {
	cards, err := gpu.Devices()
	if errors.Is(err, gpu.ErrNoDriver) || errors.Is(err, gpu.ErrNoCard) || err == nil && (len(cards) == 0 || cards[0].Tier == 0) {
		t.Skip("needs an NVIDIA GPU of compute capability 7.0 or more")
	}
	if err != nil {
		t.Fatal(err)
	}
	return variants(cards[0].Tier)
}

func TestCard(t *testing.T) {
	for _, v := range cardVariants(t) {
		t.Run(v.String(), func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, v.suite(append(conformance.Small(), conformance.Full()...)))
			t.Run("whisper", func(t *testing.T) { matchCPU(t, v, tinyShape) })
			t.Run("whisper-q5_0", func(t *testing.T) { matchCPU(t, v, tinyShape.quantized(quant.Q50)) })
			// So many frames are subsampled in two groups.
			t.Run("parakeet", func(t *testing.T) {
				matchParakeet(t, v, shallowParakeet(2), 480000, 470001, 100, 480000, 333333, 480000)
			})
		})
	}
}

func BenchmarkCard(b *testing.B) {
	for _, v := range cardVariants(b) {
		b.Run(v.String(), func(b *testing.B) { conformance.Benchmark(b, v.suite(conformance.Full())) })
	}
}
