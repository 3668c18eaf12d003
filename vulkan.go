package whisper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/vulkan"
	"github.com/whisper/whisper/internal/trial"
	"github.com/whisper/whisper/models"
)

// vulkanGPUs is the back end for the GPUs of all makers.
type vulkanGPUs struct {
	adapters func() ([]vulkan.Adapter, error)
	start    func(vulkan.Options) (backend.Device, error)
}

func installedVulkan() vulkanGPUs {
	return vulkanGPUs{vulkan.Adapters, func(options vulkan.Options) (backend.Device, error) { return vulkan.New(options) }}
}

func (vulkanGPUs) traits() traits {
	return traits{name: "vulkan", tiers: []string{string(vulkan.Matrix), string(vulkan.Plain)}, precisions: []string{"f16"}, absent: vulkan.ErrNoDriver}
}

func (v vulkanGPUs) list() (devices []Device, err error) {
	adapters, err := v.adapters()
	for ordinal, a := range adapters {
		device := Device{ID: fmt.Sprint("vulkan:", ordinal), Name: a.Name, Memory: a.Memory}
		switch {
		case a.Unfit != nil:
			device.Name += fmt.Sprintf(" (of no use: %v)", a.Unfit)
		case a.Software:
			device.Name += " (software)"
		case a.Integrated:
			device.Name += " (integrated)"
		}
		for _, tier := range a.Tiers {
			device.Kernels = append(device.Kernels, string(tier))
		}
		devices = append(devices, device)
	}
	return devices, err
}

// open takes the adapter that is named, or else the first GPU that passes its trial and beats the CPU.
func (v vulkanGPUs) open(ctx context.Context, ordinal int, options Options) (card, error) {
	adapters, err := v.adapters()
	switch {
	case err != nil:
		return card{}, err
	case ordinal >= len(adapters):
		return card{}, fmt.Errorf("the last Vulkan device is vulkan:%d", len(adapters)-1)
	case options.namesDevice():
		return v.openAdapter(ctx, adapters[ordinal], ordinal, options)
	}
	var first error
	for ordinal, a := range adapters {
		if a.Software {
			continue
		}
		opened, err := v.openAdapter(ctx, a, ordinal, options)
		if err == nil {
			return opened, nil
		}
		if errors.Is(err, trial.ErrWrong) || errors.Is(err, trial.ErrUnfinished) {
			options.notify("%v: carrying on without it", err)
		}
		first = cmp.Or(first, err)
	}
	return card{}, cmp.Or(first, errors.New("the only Vulkan device is software"))
}

func (v vulkanGPUs) openAdapter(ctx context.Context, a vulkan.Adapter, ordinal int, options Options) (card, error) {
	dir, err := models.KernelsFolder(options.Cache)
	if err != nil {
		dir = "" // nothing is kept
	}
	wanted := vulkan.Options{Ordinal: ordinal, CacheDir: dir}
	var verdict trial.Verdict
	if wanted.Tier, verdict, err = v.bestTier(ctx, a, wanted, options); err != nil {
		return card{}, fmt.Errorf("%s: %w", a.Name, err)
	}
	if verdict.GPU < verdict.CPU && !options.asksForCard() {
		return card{}, fmt.Errorf("%s has %.0f%% of the CPU's speed; the device vulkan:%d takes it all the same", a.Name, 100*verdict.GPU/verdict.CPU, ordinal)
	}
	device, err := v.start(wanted)
	if err != nil {
		return card{}, fmt.Errorf("%s: %w", a.Name, err)
	}
	return card{device, suitsTurbo(verdict.GPU)}, nil
}

// bestTier returns the first that passes its trial, unless a later one is far faster: some drivers only emulate cooperative matrices, or get them wrong.
func (v vulkanGPUs) bestTier(ctx context.Context, a vulkan.Adapter, wanted vulkan.Options, options Options) (best vulkan.Tier, verdict trial.Verdict, err error) {
	tiers := a.Tiers
	if forced := vulkan.Tier(options.GPUTier); forced != "" {
		tiers = slices.DeleteFunc(slices.Clone(tiers), func(tier vulkan.Tier) bool { return tier != forced })
	}
	if len(tiers) == 0 {
		return "", verdict, cmp.Or(a.Unfit, fmt.Errorf("it has no %s kernels", options.GPUTier))
	}
	const clearLead = 2 // over the tier before, for a GPU's clock may differ between trials
	var failed vulkan.Tier
	var once sync.Once
	announce := func(unkept error) {
		once.Do(func() {
			if options.notify("checking %s before its first use", a.Name); unkept != nil {
				options.notify("cannot keep the result for the next start (set WHISPER_HOME to move it): %v", unkept)
			}
		})
	}
	for _, wanted.Tier = range tiers {
		t := trial.Trial{
			Open: func() (backend.Device, error) { return v.start(wanted) }, Race: !a.Software, Announce: announce,
			Insist: options.namesDevice() && best == "" && wanted.Tier == tiers[len(tiers)-1],
		}
		if wanted.CacheDir != "" {
			t.Path = filepath.Join(wanted.CacheDir, fmt.Sprintf("%s-%s.json", a.Identity, wanted.Tier))
		}
		switch got, failure := t.Run(ctx); {
		case ctx.Err() != nil:
			return "", verdict, ctx.Err()
		case errors.Is(failure, trial.ErrUnfinished):
			failed, err = wanted.Tier, fmt.Errorf("%w; they are repeated in a day, or now with --device vulkan:%d --gpu-tier %s", failure, wanted.Ordinal, wanted.Tier)
		case failure != nil:
			failed, err = wanted.Tier, failure
		case best == "" || got.GPU > clearLead*verdict.GPU:
			best, verdict = wanted.Tier, got
		}
	}
	if best != "" && err != nil {
		options.notify("%s failed with the %s kernels (%v): carrying on with the %s ones", a.Name, failed, err, best)
		err = nil
	}
	return best, verdict, err
}

// suitsTurbo reports whether turbo's encoder would run at 20 times real time.
func suitsTurbo(pace trial.Pace) bool {
	turbo, _ := models.Lookup("turbo")
	return pace.Seconds(turbo.Shape) <= 1.5
}
