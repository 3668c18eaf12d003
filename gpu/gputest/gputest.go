// Package gputest simulates an NVIDIA card, so that code written for package gpu can be
// tested without one. The simulator interprets the PTX that package kernels/ptx emits for
// every tier, and fails where a card would give undefined results: on an access out of bounds,
// a read of memory that nothing has written, a race in shared memory, or a deadlock.
package gputest

import (
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/gpu/internal/ptxsim"
)

// Card describes the simulated card and its driver.
type Card struct {
	// Name defaults to "PTX simulator".
	Name string
	// Capability is 10*major + minor. The default is 80.
	Capability int
	// Multiprocessors defaults to 4.
	Multiprocessors int
	// Memory defaults to 1 GiB. Other programs hold Used bytes of it.
	Memory, Used int64
	// DriverVersion is 1000*major + 10*minor. The default is 12040, for CUDA 12.4.
	DriverVersion int
	// Idle runs no kernel and moves no data: downloads give zeros. Large models then cost little.
	Idle bool
	// Compiled, if not nil, is shown each module. Several calls may run at once.
	Compiled func(ptx string)
	// Fault, if not nil, makes calls fail.
	Fault Fault
}

// New returns a driver with that one card, for gpu.Options.
func New(card Card) *gpu.Driver {
	simulator := ptxsim.New(ptxsim.Options{
		Name: card.Name, Capability: card.Capability, Multiprocessors: card.Multiprocessors,
		Memory: card.Memory, Used: card.Used, Version: card.DriverVersion, Idle: card.Idle, Compiled: card.Compiled,
	})
	if card.Fault != nil {
		simulator = &faultyDriver{Driver: simulator, fault: card.Fault, counts: map[Op]int{}}
	}
	return (*gpu.Driver)(driver.Seal(simulator))
}
