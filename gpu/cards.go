package gpu

import (
	"regexp"
	"strings"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/kernels"
)

// Info describes a card.
type Info struct {
	Ordinal int
	Name    string
	// Capability is the compute capability, as 10*major + minor.
	Capability      int
	Memory          int64
	Multiprocessors int
	// Tier is the newest that the card and its driver run, or 0 if the card is too old.
	Tier kernels.Tier
	// TensorCores is false for the GTX 16 series and its kin. They run the WMMA tier
	// all the same, but its products at a fraction of their f32 speed.
	TensorCores bool
	// HalfSums says that its tensor cores sum in f16 at twice their rate in f32, as a GeForce's do.
	HalfSums bool
	// SharedMemory is the most bytes that a block can have.
	SharedMemory int
}

// Driver is a stand-in for NVIDIA's driver, which package gputest makes. Nil is the installed one.
type Driver driver.Sealed

func (d *Driver) load() (driver.Driver, error) { return driver.Unseal((*driver.Sealed)(d)) }

// Devices lists the cards of the installed driver.
func Devices() ([]Info, error) { return (*Driver)(nil).Devices() }

// Devices lists the driver's cards.
func (d *Driver) Devices() ([]Info, error) {
	loaded, err := d.load()
	if err != nil {
		return nil, err
	}
	return list(loaded)
}

// withoutTensorCores matches the names of the TU116 and TU117 cards. They share their
// compute capability with the other Turing cards, and no attribute tells them apart.
var withoutTensorCores = regexp.MustCompile(`\b(GTX 16\d\d|MX[45]50|T\d{3,4}|CMP 30HX)`)

func list(d driver.Driver) ([]Info, error) {
	// The first driver that compiles the WGMMA tier's PTX is that of CUDA 12.1.
	const hopperDriver = 12010
	const turing = 75
	cards, err := d.Cards()
	var infos []Info
	for _, card := range cards {
		info := Info{Ordinal: card.Ordinal, Name: card.Name, Capability: card.Capability, Memory: card.Memory, Multiprocessors: card.Multiprocessors}
		switch {
		case card.Capability == 90 && d.Version() >= hopperDriver:
			info.Tier = kernels.WGMMA
		case card.Capability >= 80:
			info.Tier = kernels.MMA
		case card.Capability >= 70:
			info.Tier = kernels.WMMA
		}
		info.TensorCores = info.Tier != 0 && (card.Capability != turing || !withoutTensorCores.MatchString(card.Name))
		info.HalfSums, info.SharedMemory = strings.Contains(card.Name, "GeForce"), card.SharedMemory
		infos = append(infos, info)
	}
	return infos, err
}
