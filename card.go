package whisper

import (
	"cmp"
	"fmt"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models"
)

// tiers maps the values of Options.GPUTier. The empty one is the card's own.
var tiers = map[string]kernels.Tier{"": 0, "wmma": kernels.WMMA, "mma": kernels.MMA, "wgmma": kernels.WGMMA}

func listCards() ([]Device, error) { return cardsOf(nil) }

func cardsOf(driver *gpu.Driver) ([]Device, error) {
	infos, err := driver.Devices()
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

// openCard starts a card. Tests put a simulated one in its place.
var openCard = cardOpener(nil)

// cardOpener returns what opens the cards of a driver, or of the installed one if that is nil.
func cardOpener(driver *gpu.Driver) func(ordinal int, options Options) (backend.Device, error) {
	return func(ordinal int, options Options) (backend.Device, error) {
		if err := passOver(driver, ordinal, options); err != nil {
			return nil, err
		}
		wanted := cuda.Options{Ordinal: ordinal, Tier: tiers[options.GPUTier], Driver: driver}
		if options.Precision != auto {
			wanted.Precision = cuda.Precision(options.Precision)
		}
		device, err := cuda.New(wanted)
		if err != nil {
			return nil, err
		}
		return device, nil
	}
}

// passOver refuses a card without tensor cores, unless the options ask for a GPU. Its
// products are no faster than those of a few of the CPU's cores.
func passOver(driver *gpu.Driver, ordinal int, options Options) error {
	if cmp.Or(options.Device, auto) != auto || options.GPUTier != "" || options.needCard() {
		return nil
	}
	cards, err := driver.Devices()
	if err == nil && ordinal < len(cards) && cards[ordinal].Tier != 0 && !cards[ordinal].TensorCores {
		return fmt.Errorf("%s has no tensor cores, so the CPU is likely to be faster; the device cuda takes it all the same", cards[ordinal].Name)
	}
	return err
}

// cardModel returns the default model for what openCard has opened: the largest that the
// card's free memory holds, and tiny if none fits. Without tensor cores it is small at most.
func cardModel(device backend.Device) string {
	// The batch shrinks until it fits, so the least that a search needs will do.
	const windows, beams = 1, 5
	card, isCard := device.(*cuda.Device)
	if !isCard {
		return "small"
	}
	names := []string{"turbo", "small", "base"}
	if !card.Card().TensorCores {
		names = names[1:]
	}
	for _, name := range names {
		entry, _ := models.Lookup(name)
		needs, err := entry.Shape.Needs(card.Info(), model.BatchOptions{Windows: windows, Slots: beams, AlignmentHeads: entry.AlignmentHeads})
		if err == nil && card.Holds(needs) {
			return name
		}
	}
	return "tiny"
}
