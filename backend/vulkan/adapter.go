package vulkan

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/whisper/whisper/backend/vulkan/internal/vk"
)

// ErrNoDriver is wrapped where the machine has no Vulkan, or no device for it.
var ErrNoDriver = vk.ErrNoDriver

// Tier is a set of kernels for the encoder.
type Tier string

// The tiers.
const (
	// Matrix multiplies f16 in cooperative matrices.
	Matrix Tier = "matrix"
	// Plain runs on every device.
	Plain Tier = "plain"
)

// What the kernels take of a workgroup, at least.
const leastSharedBytes, leastThreads = 32 << 10, 256

// Adapter is a device that can be opened.
type Adapter struct {
	Name, Driver string
	// Identity changes with the device's model, its driver and the kernels.
	Identity string
	Memory   int64
	// Software says that it is no GPU, and Integrated that it is one that shares the host's memory.
	Software, Integrated bool
	// Tiers are those that it can run, best first. If there are none, Unfit says why.
	Tiers []Tier
	Unfit error

	physical *vk.Adapter
}

// Adapters lists the devices: cards, then integrated GPUs, then software. An index is an Options.Ordinal.
func Adapters() ([]Adapter, error) {
	found, err := vk.Adapters()
	if errors.Is(err, ErrNoDriver) && runtime.GOOS == "linux" {
		err = fmt.Errorf("%w: GPUs of AMD and Intel need Mesa's, which is mesa-vulkan-drivers on Debian, Ubuntu and Fedora", err)
	}
	var list []Adapter
	for _, p := range found {
		a := Adapter{
			Name: p.Name, Driver: p.Driver, Identity: identity(p), Memory: p.Memory,
			Software: p.Shares() && p.Kind != vk.Integrated, Integrated: p.Kind == vk.Integrated, Unfit: p.Unfit, physical: p,
		}
		switch {
		case a.Unfit != nil:
		case p.SharedBytes < leastSharedBytes || p.Threads < leastThreads:
			a.Unfit = fmt.Errorf("its workgroups have %d threads and %d bytes, and %d and %d are needed", p.Threads, p.SharedBytes, leastThreads, leastSharedBytes)
		case runsMatrices(p):
			a.Tiers = []Tier{Matrix, Plain}
		default:
			a.Tiers = []Tier{Plain}
		}
		list = append(list, a)
	}
	slices.SortStableFunc(list, func(a, b Adapter) int { return a.rank() - b.rank() })
	return list, err
}

func (a Adapter) rank() int {
	switch {
	case a.Software:
		return 2
	case a.Integrated:
		return 1
	}
	return 0
}
