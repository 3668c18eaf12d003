package whisper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models"
)

// backEnds are the ways to a GPU, in the order in which "auto" tries them. Tests put simulated ones in their place.
var backEnds = []backEnd{
	cudaCards{},
	installedVulkan(),
}

type backEnd interface {
	traits() traits
	list() ([]Device, error)
	// open starts a GPU. Unless the options ask for one, it refuses what the CPU would beat.
	open(ctx context.Context, ordinal int, options Options) (card, error)
}

type traits struct {
	// name is its value of Options.Device. The others are its values of Options.GPUTier and Options.Precision.
	name              string
	tiers, precisions []string
	// absent is matched by its error on a machine that has no driver for it.
	absent error
	// transducer says that it runs Parakeet too.
	transducer bool
}

// card is a GPU that has started.
type card struct {
	backend.Device
	// fast says that turbo suits it, memory allowing.
	fast bool
}

// parseDevice returns the back end and the GPU that a device's name insists on, if any.
func parseDevice(name string) (named backEnd, ordinal int, err error) {
	if name == "" || name == auto || name == "cpu" {
		return nil, 0, nil
	}
	kind, number, numbered := strings.Cut(name, ":")
	parsed, err := strconv.ParseUint(number, 10, 16)
	known := []string{auto, "cpu"}
	for _, b := range backEnds {
		if b.traits().name == kind && (!numbered || err == nil) {
			return b, int(parsed), nil
		}
		known = append(known, b.traits().name, b.traits().name+":N")
	}
	return nil, 0, request.Invalidf("unknown device %q: choose from %s", name, strings.Join(known, ", "))
}

// checkTier refuses a tier that no back end has.
func checkTier(tier string) error {
	var known []string
	for _, b := range backEnds {
		known = append(known, b.traits().tiers...)
	}
	if tier != "" && !slices.Contains(known, tier) {
		return request.Invalidf("unknown GPU tier %q: choose from %s", tier, strings.Join(known, ", "))
	}
	return nil
}

// refusal says what a back end lacks for the options and the network, if anything.
func (t traits) refusal(options Options, transducer bool) error {
	switch {
	case options.GPUTier != "" && !slices.Contains(t.tiers, options.GPUTier):
		return request.Invalidf("the device %s has no GPU tier %s: choose from %s", t.name, options.GPUTier, strings.Join(t.tiers, ", "))
	case cmp.Or(options.Precision, auto) != auto && !slices.Contains(t.precisions, options.Precision):
		return request.Invalidf("the device %s has no precision %s, only %s", t.name, options.Precision, strings.Join(t.precisions, ", "))
	case transducer && !t.transducer:
		return request.Invalidf("parakeet cannot run on the device %s: use the device auto, or turbo or small", t.name)
	}
	return nil
}

// openCard starts the GPU that the options name, or else the first that suits them and the network.
func openCard(ctx context.Context, options Options, transducer bool) (card, error) {
	named, ordinal, _ := parseDevice(options.Device)
	if named != nil {
		return named.open(ctx, ordinal, options)
	}
	var reasons, skipped error
	for _, b := range backEnds {
		if options.GPUTier != "" && !slices.Contains(b.traits().tiers, options.GPUTier) {
			continue
		}
		if err := b.traits().refusal(options, transducer); err != nil {
			skipped = err
			continue
		}
		opened, err := b.open(ctx, 0, options)
		if err == nil {
			return opened, nil
		}
		if errors.Is(err, b.traits().absent) { // the usual case needs no details
			err = b.traits().absent
		}
		reasons = also(reasons, err)
	}
	return card{}, cmp.Or(reasons, skipped)
}

// listCards returns the GPUs of all back ends, and why there are none or why an installed driver has failed.
func listCards() (cards []Device, err error) {
	var all, unusual error
	for _, b := range backEnds {
		found, err := b.list()
		if cards = append(cards, found...); err == nil {
			continue
		}
		if all = also(all, err); !errors.Is(err, b.traits().absent) {
			unusual = also(unusual, err)
		}
	}
	if len(cards) == 0 {
		return nil, all
	}
	return cards, unusual
}

// also joins errors on one line. The first may be nil.
func also(first, second error) error {
	if first == nil {
		return second
	}
	return fmt.Errorf("%w; %w", first, second)
}

// defaultModel returns the largest that the card's free memory holds, and tiny if none fits.
func (c card) defaultModel() string {
	// The batch shrinks until it fits, so the least that a search needs will do.
	const windows, beams = 1, 5
	room, tells := c.Device.(interface{ Holds(backend.Needs) bool })
	names := []string{"turbo", "small", "base"}
	if !c.fast {
		names = names[1:]
	}
	for _, name := range names {
		entry, _ := models.Lookup(name)
		needs, err := entry.Shape.Needs(c.Info(), model.BatchOptions{Windows: windows, Slots: beams, AlignmentHeads: entry.AlignmentHeads})
		if err == nil && (!tells || room.Holds(needs)) {
			return name
		}
	}
	return "tiny"
}
