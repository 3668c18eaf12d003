package whisper

import (
	"context"
	"fmt"

	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// cudaCards is the back end for the NVIDIA cards of a driver, or of the installed one if that is nil.
type cudaCards struct{ driver *gpu.Driver }

// cudaTiers maps the values of Options.GPUTier. The empty one gives the card's own.
var cudaTiers = map[string]kernels.Tier{"wmma": kernels.WMMA, "mma": kernels.MMA, "wgmma": kernels.WGMMA}

func (cudaCards) traits() traits {
	return traits{
		name: "cuda", tiers: []string{"wgmma", "mma", "wmma"}, precisions: []string{"f16", "int8", "fp8"}, absent: gpu.ErrNoDriver, transducer: true,
	}
}

func (c cudaCards) list() ([]Device, error) {
	infos, err := c.driver.Devices()
	var cards []Device
	for _, info := range infos {
		card := Device{ID: fmt.Sprint("cuda:", info.Ordinal), Name: info.Name, Memory: info.Memory}
		if info.Tier != 0 && !info.TensorCores {
			card.Name += " (no tensor cores)"
		}
		for tier := info.Tier; tier >= kernels.WMMA; tier-- {
			card.Kernels = append(card.Kernels, tier.String())
		}
		cards = append(cards, card)
	}
	return cards, err
}

func (c cudaCards) open(_ context.Context, ordinal int, options Options) (card, error) {
	if err := c.passOver(ordinal, options); err != nil {
		return card{}, err
	}
	wanted := cuda.Options{Ordinal: ordinal, Tier: cudaTiers[options.GPUTier], Driver: c.driver}
	if options.Precision != auto {
		wanted.Precision = cuda.Precision(options.Precision)
	}
	device, err := cuda.New(wanted)
	if err != nil {
		return card{}, err
	}
	return card{device, device.Card().TensorCores}, nil
}

// passOver refuses a card without tensor cores, unless the options ask for a GPU. Its
// products are no faster than those of a few of the CPU's cores.
func (c cudaCards) passOver(ordinal int, options Options) error {
	if options.asksForCard() {
		return nil
	}
	cards, err := c.driver.Devices()
	if err == nil && ordinal < len(cards) && cards[ordinal].Tier != 0 && !cards[ordinal].TensorCores {
		return fmt.Errorf("%s has no tensor cores, so the CPU is likely to be faster; the device cuda takes it all the same", cards[ordinal].Name)
	}
	return err
}
