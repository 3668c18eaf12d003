// Package ptxsim is a stand-in for the NVIDIA driver, for tests. It runs the PTX
// that the project emits, cluster by cluster and a warp at a time, and fails where a
// card would give undefined results:
//
//   - an access that is out of bounds or misaligned;
//   - a read of global or shared memory that nothing has written;
//   - a race in shared memory among threads, cp.async, TMA loads and wgmma, or a missing proxy fence;
//   - a use of a wgmma's registers before its wait;
//   - a deadlock, or a barrier or a warp-wide instruction that not all of its threads reach;
//   - a block that exits while a TMA load or another block may still use its shared memory.
//
// As on a card, a fault is reported by the next wait and spoils the context. Work
// runs as late as it may, so a host that does not wait for it sees stale memory.
// It knows only the instructions that package ptx emits, and Compile refuses others.
package ptxsim

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/whisper/whisper/gpu/internal/driver"
)

// Options describe the simulated driver and its one card, as gputest.Card does.
type Options struct {
	Name                                 string
	Capability, Multiprocessors, Version int
	Memory, Used                         int64
	Compiled                             func(ptx string)
	Idle                                 bool
}

type simulator struct {
	Options
	card driver.Card
}

// New returns a driver with one card, which has the least shared memory of its generation.
func New(options Options) driver.Driver {
	card := driver.Card{
		Name:            cmp.Or(options.Name, "PTX simulator"),
		Capability:      cmp.Or(options.Capability, 80),
		Multiprocessors: cmp.Or(options.Multiprocessors, 4),
		Memory:          cmp.Or(options.Memory, 1<<30),
		SharedMemory:    99 << 10,
	}
	if card.Capability < 80 {
		card.SharedMemory = 64 << 10
	} else if card.Capability == 90 {
		card.SharedMemory = 227 << 10
	}
	return simulator{options, card}
}

func (s simulator) Version() int { return cmp.Or(s.Options.Version, 12040) }

func (s simulator) Cards() ([]driver.Card, error) { return []driver.Card{s.card}, nil }

func (s simulator) Open(ordinal int) (driver.Context, error) {
	if err := driver.CheckVersion(s.Version()); err != nil {
		return nil, err
	}
	if ordinal != 0 {
		return nil, fmt.Errorf("GPU %d: invalid device ordinal", ordinal)
	}
	return &context{options: s.Options, card: s.card, memory: memory{free: s.card.Memory - s.Used}, objects: map[uintptr]any{}}, nil
}

// context is the state of the card. One lock covers it.
type context struct {
	options Options
	card    driver.Card

	lock    sync.Mutex
	err     error // the first fault
	memory  memory
	streams []*stream
	objects map[uintptr]any // streams, events, graphs and programs, by handle
	handles uintptr         // how many have been given out
	// launches counts the kernels that have run.
	launches int
}

// fault is what the simulator panics with, up to the nearest catch.
type fault string

func (f fault) Error() string { return string(f) }

func failf(format string, arguments ...any) { panic(fault(fmt.Sprintf(format, arguments...))) }

// catch returns the fault that f ends in, if any.
func catch(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case fault:
			err = r
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// do makes one call of the API. A fault of the call itself leaves the context usable.
func (c *context) do(call func()) error {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.err != nil {
		return c.err
	}
	err := catch(call)
	return cmp.Or(c.err, err)
}

func (c *context) add(object any) uintptr {
	c.handles++
	c.objects[c.handles] = object
	return c.handles
}

func find[T any, Handle ~uintptr](c *context, handle Handle) *T {
	object, ok := c.objects[uintptr(handle)].(*T)
	if !ok {
		failf("%d is not a valid %T", handle, handle)
	}
	return object
}

func (c *context) Compile(ptx, entry string, shared int) (function driver.Function, err error) {
	if c.options.Compiled != nil {
		c.options.Compiled(ptx)
	}
	if c.options.Idle {
		ptx, _, _ = strings.Cut(ptx, "{")
	}
	p, err := compile(ptx, entry)
	if err != nil {
		return 0, fmt.Errorf("compiling %s: %w", entry, err)
	}
	p.sharedLimit = shared
	err = c.do(func() {
		if p.target > c.card.Capability {
			failf("%s is for sm_%d, and the card is sm_%d", entry, p.target, c.card.Capability)
		}
		if shared > c.card.SharedMemory {
			failf("%s takes %d bytes of shared memory, and the card has %d", entry, shared, c.card.SharedMemory)
		}
		function = driver.Function(c.add(p))
	})
	return function, err
}

func (c *context) Launch(s driver.Stream, l driver.Launch) error {
	l.Parameters = append([]byte(nil), l.Parameters...)
	return c.do(func() {
		p := find[program](c, l.Function)
		p.checkLaunch(l)
		if l.DependentLaunch && c.card.Capability < 90 {
			failf("%s: a dependent launch needs capability 90", p.name)
		}
		c.queue(s, func() {
			c.launches++
			p.run(l, &c.memory, c.launches%2 == 0)
		})
	})
}

var errClosed = errors.New("the GPU context is closed")

func (c *context) Close() error {
	err := c.do(c.drain)
	c.lock.Lock()
	defer c.lock.Unlock()
	c.err, c.memory, c.streams, c.objects = errClosed, memory{}, nil, nil
	if errors.Is(err, errClosed) {
		return nil
	}
	return err
}
