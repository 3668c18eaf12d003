// Package vulkan runs the network's ops on any GPU with Vulkan 1.2. Its kernels are the GLSL in shaders/.
package vulkan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/vulkan/internal/vk"
	"github.com/whisper/whisper/gpu"
)

// Options configure a Device.
type Options struct {
	// Ordinal is an index of Adapters.
	Ordinal int
	// Tier defaults to the adapter's best.
	Tier Tier
	// CacheDir, if not empty, is where compiled kernels are kept between runs.
	CacheDir string
}

// Device is a backend.Device on a Vulkan adapter.
type Device struct {
	adapter Adapter
	tier    Tier
	device  *vk.Device
	stream  *vk.Stream
	kernels kernelCache
	// unused is bound where a kernel's constants leave a binding without use.
	unused      vk.Span
	slots       map[*slots]bool
	mel         []float32
	weightBytes int64
}

var _ backend.Device = (*Device)(nil)

// Windows resets a driver that spends two seconds on one submission. These are the most operations of one:
// a quarter of a second at 100 GFLOP/s, and at 800 for a card with cooperative matrices.
const plainBudget, matrixBudget = 25e9, 200e9

// New opens an adapter. Its error may wrap ErrNoDriver.
func New(options Options) (*Device, error) {
	adapters, err := Adapters()
	if err != nil {
		return nil, err
	}
	if options.Ordinal >= len(adapters) {
		return nil, fmt.Errorf("there is no Vulkan device %d: the last is %d", options.Ordinal, len(adapters)-1)
	}
	a := adapters[options.Ordinal]
	if a.Unfit != nil {
		return nil, fmt.Errorf("%s: %w", a.Name, a.Unfit)
	}
	d := &Device{adapter: a, tier: cmp.Or(options.Tier, a.Tiers[0]), slots: map[*slots]bool{}}
	if !slices.Contains(a.Tiers, d.tier) {
		return nil, fmt.Errorf("%s has no %s tier", a.Name, d.tier)
	}
	d.kernels = newKernelCache(options.CacheDir, a.Identity)
	if d.device, err = a.physical.Open(d.tier == Matrix, d.kernels.load()); err != nil {
		return nil, err
	}
	budget := plainBudget
	if d.tier == Matrix && !a.physical.Shares() {
		budget = matrixBudget
	}
	if d.stream, err = d.device.NewStream(budget); err == nil {
		_, err = d.allocate(request{&d.unused, vk.Alignment})
	}
	if err != nil {
		d.device.Close()
		return nil, err
	}
	return d, nil
}

// Info describes the device. Its Memory follows from the adapter's size, not from what is
// free, so that other programs do not change the batch size.
func (d *Device) Info() backend.Info {
	const desktopBytes, mostShared = 512 << 20, 1 << 30
	memory, steps, spare := d.adapter.Memory*3/4-desktopBytes-d.weightBytes, 10, 2
	if d.device.Shares() { // Its memory is everybody's, and it is too slow to run past a text's end or ahead of urgent work.
		memory, steps, spare = min(memory, mostShared), 4, 0
	}
	kind := "Vulkan"
	if d.adapter.Software {
		kind = "Vulkan in software"
	}
	if d.device.MaxSpan < 1<<30 { // No buffer is more than half of a batch.
		memory = min(memory, 2*d.device.MaxSpan)
	}
	return backend.Info{
		Name: fmt.Sprintf("%s (%s, %s, f16)", d.adapter.Name, kind, d.tier), Precision: "f16", Memory: max(memory, 0),
		EncoderWindows: 1, SpareWindows: spare, StepsPerWait: steps, CacheBytes: 2, Thins: true,
	}
}

// Replay calls ops so many times. The host records a pass faster than a GPU runs it, so nothing is kept.
func (d *Device) Replay(_ backend.Slots, pass backend.Pass, times int, ops func(backend.Pass)) {
	for range times {
		ops(pass)
	}
}

// Repeat calls ops, and starts their work, since the host may now be busy with the next window.
func (d *Device) Repeat(_ backend.Buffer, _ int, ops func()) {
	ops()
	d.stream.Flush()
}

// Wait returns when all ops have run, with the first error among them.
func (d *Device) Wait() error {
	for s := range d.slots {
		s.download()
	}
	if d.stream.Wait() == nil {
		for s := range d.slots {
			d.stream.Fail(s.check())
		}
	}
	return d.stream.Err()
}

// StartProfile times each kernel from here on.
func (d *Device) StartProfile() { d.stream.StartProfile() }

// StopProfile returns the kernels' times since StartProfile, the longest first.
func (d *Device) StopProfile() (times []gpu.KernelTime, err error) {
	byName, err := d.stream.StopProfile()
	for name, timing := range byName {
		times = append(times, gpu.KernelTime{Name: name, Launches: timing.Dispatches, Time: timing.Time})
	}
	slices.SortFunc(times, func(a, b gpu.KernelTime) int { return cmp.Compare(b.Time, a.Time) })
	return times, err
}

// Close frees all that the device holds.
func (d *Device) Close() error {
	if d.device == nil {
		return nil
	}
	if d.stream.Wait() == nil { // an error has been reported, or no longer matters
		if data, err := d.device.Cache(); err == nil {
			d.kernels.save(data)
		}
	}
	d.device.Close()
	d.device = nil
	return nil
}
