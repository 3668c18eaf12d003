// Package cuda runs the network's ops on an NVIDIA card, by way of package gpu. It
// adds the kernels that are particular to Whisper and Parakeet: their spectrograms and their searches.
package cuda

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// Precision is the format of the weights, of the encoder's products and of the cross-attention cache.
type Precision string

// The precisions. The default is the last that the tier has, unless Suit finds another.
const (
	F16  Precision = "f16"
	Int8 Precision = "int8"
	// FP8 is Int8 but for the encoder's products whose input comes from no norm. The op before
	// each writes that as FP8, where Int8 needs a pass to find each row's scale.
	FP8 Precision = "fp8"
)

// leastTiers gives the first tier that has a precision.
var leastTiers = map[Precision]kernels.Tier{F16: kernels.WMMA, Int8: kernels.MMA, FP8: kernels.WGMMA}

// Options configure a Device.
type Options struct {
	Ordinal   int
	Precision Precision
	// Tier, if not 0, forces an older tier than the card's own.
	Tier kernels.Tier
	// Driver, if not nil, stands in for NVIDIA's.
	Driver *gpu.Driver
}

// Device is a backend.Device on a card.
type Device struct {
	card   *gpu.Device
	opened gpu.Options
	streams
	precision Precision
	// chosen says that the options name the precision.
	chosen bool
	// compact is the type of the cross-attention cache, and of most weights.
	compact kernels.Type
	// keepsBlocks says that some of the encoder's weights are in a block format, and take no FP8.
	keepsBlocks bool
	err         error

	weights   arena
	loading   *gpu.Tensor
	mel       melState
	cross     crossState
	conformer conformerState
	slots     map[*slots]bool
	replaying bool
	// weightBytes and encoderBytes are the sizes of the matrices and of the encoder's activations.
	weightBytes, encoderBytes int64
}

var _ backend.Transducer = (*Device)(nil)

// New opens a card. Its error may wrap gpu.ErrPTXRefused.
func New(options Options) (*Device, error) {
	if options.Precision != "" && leastTiers[options.Precision] == 0 {
		return nil, fmt.Errorf("a GPU runs f16, int8 or fp8, not %s", options.Precision)
	}
	opened := gpu.Options{Ordinal: options.Ordinal, Tier: options.Tier, Driver: options.Driver}
	card, err := gpu.Open(opened)
	if err != nil {
		return nil, err
	}
	info := card.Info()
	fastest := map[kernels.Tier]Precision{kernels.WMMA: F16, kernels.MMA: Int8, kernels.WGMMA: FP8}[info.Tier]
	d := &Device{card: card, opened: opened, chosen: options.Precision != "", precision: cmp.Or(options.Precision, fastest), compact: kernels.Int8, slots: map[*slots]bool{}}
	if d.precision == F16 {
		d.compact = kernels.F16
	}
	if least := leastTiers[d.precision]; info.Tier < least {
		err = fmt.Errorf("%s needs the %v tier, of compute capability %d.0, and %s runs %v", d.precision, least, least.Target()/10, info.Name, info.Tier)
	} else if d.streams, err = newStreams(card); err == nil {
		d.mel, err = newMelState(card)
	}
	if err != nil {
		return nil, errors.Join(err, card.Close())
	}
	return d, nil
}

// Suit settles the default precision for a network of that width, before it is loaded. Those narrower
// than small make a few more errors in FP8, and gain little time.
func (d *Device) Suit(width int) {
	const small = 768
	if width < small && d.precision == FP8 && !d.chosen {
		d.precision = Int8
	}
}

// driverBytes is about what the driver keeps for a context, and programBytes for its kernels and graphs.
const driverBytes, programBytes = 512 << 20, 128 << 20

// Info describes the device. Its Memory follows from the card's size, not from what is
// free, so that other programs do not change the batch size, and with it the results.
func (d *Device) Info() backend.Info {
	info := d.card.Info()
	windows := min(max(info.Multiprocessors/12, 2), 11) // a window has 12 tiles of rows
	return backend.Info{
		Name:           fmt.Sprintf("%s (%v, %v)", info.Name, info.Tier, d.precision),
		Precision:      string(d.precision),
		Memory:         max(info.Memory*3/4-driverBytes-d.weightBytes, 0),
		EncoderWindows: windows,
		SpareWindows:   3 * windows,
		StepsPerWait:   10,
		CacheBytes:     d.compact.Bytes(1),
	}
}

// Card describes the card.
func (d *Device) Card() gpu.Info { return d.card.Info() }

// Opened returns what opens the same card for other work.
func (d *Device) Opened() *gpu.Options { return new(d.opened) }

func (d *Device) fail(err error) { d.err = cmp.Or(d.err, err) }

// failed reports whether work is to be skipped.
func (d *Device) failed() bool {
	return d.err != nil || d.stream.Err() != nil || d.encoder.Err() != nil
}

// Wait returns when all ops have run, with the first error among them.
func (d *Device) Wait() error {
	d.fail(d.encoder.Wait())
	return d.fetch()
}

// fetch waits for the decoder, and brings the slots' records to the host.
func (d *Device) fetch() error {
	for s := range d.slots {
		s.download()
	}
	d.fail(cmp.Or(d.encoder.Err(), d.waitForDecoder()))
	for s := range d.slots {
		d.fail(s.check())
	}
	return d.err
}

// StartProfile times each kernel from here on.
func (d *Device) StartProfile() {
	d.encoder.StartProfile()
	d.stream.StartProfile()
}

// StopProfile returns the kernels' times since StartProfile: the encoder's and then the decoder's, the longest first.
func (d *Device) StopProfile() ([]gpu.KernelTime, error) {
	encoder, first := d.encoder.StopProfile()
	decoder, second := d.stream.StopProfile()
	return append(encoder, decoder...), cmp.Or(first, second)
}

// Close frees all that the device holds.
func (d *Device) Close() error {
	_ = d.drain() // its error has been reported, or no longer matters
	return d.card.Close()
}
