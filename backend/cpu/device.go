// Package cpu runs the network's ops on the processor, in f32 or in 8 bits.
//
// Every product, those of attention included, goes through one kernel: encoded
// rows times a packed matrix (see package vector). An op cuts its work into
// tasks for a pool of workers, and has finished when it returns.
package cpu

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
)

// Precision is the number format of weights and attention caches.
type Precision string

// The precisions.
const (
	F32  Precision = "f32"
	Int8 Precision = "int8"
)

// MaxThreads bounds Options.Threads.
const MaxThreads = 1024

// Options configure a Device. The zero value picks the fastest of everything.
type Options struct {
	// Threads defaults to the processors that the process may use.
	Threads   int
	Precision Precision
	// Level names the kernels, as Levels lists them.
	Level string
	// Pack, if not nil, returns the store of weights that were packed in a layout,
	// whose name can be that of a file.
	Pack func(layout string) Pack
}

// Pack keeps packed weights from one run to the next.
type Pack interface {
	// Get returns the named bytes, aligned to 64 and valid until the device closes.
	// If it does not have them, it has fill write them over zeros.
	Get(name string, size int, fill func([]byte)) ([]byte, error)
	// Commit keeps what has been filled.
	Commit() error
}

// Levels lists the sets of kernels that this processor runs, fastest first.
func Levels() []string {
	var names []string
	for _, kernels := range vector.Available() {
		names = append(names, kernels.Name)
	}
	return names
}

// Device is a backend.Transducer on the processor.
type Device struct {
	kernels   *vector.Kernels
	precision Precision
	pool      *pool
	memory    memory
	err       error

	pack        Pack
	uncommitted bool
	weightBytes int64

	// shared passes results from one job of an op to the next.
	shared *block
	// The jobs are kept so that a step allocates nothing.
	product  productJob
	encoding encodeJob
	norming  normJob
	windows  windowJob
	cross    crossJob
	self     selfJob
	picking  pickJob
}

var _ backend.Transducer = (*Device)(nil)

// New starts a device.
func New(options Options) (*Device, error) {
	kernels, err := vector.Select(options.Level)
	if err != nil {
		return nil, err
	}
	precision := cmp.Or(options.Precision, Int8)
	if precision != F32 && precision != Int8 {
		return nil, fmt.Errorf("the CPU computes in %s or %s, not in %s", Int8, F32, precision)
	}
	if options.Threads < 0 || options.Threads > MaxThreads {
		return nil, fmt.Errorf("the number of threads is %d, not between 1 and %d", options.Threads, MaxThreads)
	}
	d := &Device{kernels: kernels, precision: precision}
	// GOMAXPROCS follows the affinity mask and a container's quota.
	d.pool = newPool(cmp.Or(options.Threads, runtime.GOMAXPROCS(0)))
	if options.Pack != nil {
		d.pack = options.Pack(fmt.Sprintf("cpu%d-%s-%s", layoutVersion, precision, kernels.Name))
	}
	return d, nil
}

// Info describes the device.
func (d *Device) Info() backend.Info {
	threads := len(d.pool.workers)
	info := backend.Info{
		Name: fmt.Sprintf("CPU (%s, %s, threads: %d)", d.kernels.Name, d.precision, threads), Precision: string(d.precision),

		// This makes for batches of about 8, which read the weights seldom enough.
		Memory:         160<<20 + 5*d.weightBytes/2,
		EncoderWindows: 1, StepsPerWait: 1, CacheBytes: 4, Thins: true,
	}
	if d.precision == Int8 {
		info.CacheBytes = 1
	}
	return info
}

// Replay runs the passes, and stops early once every row has retired.
func (d *Device) Replay(handle backend.Slots, pass backend.Pass, times int, ops func(backend.Pass)) {
	for range times {
		if d.err != nil || handle.(*slots).allRetired(pass.Rows) {
			return
		}
		ops(pass)
	}
}

// Repeat runs the ops.
func (d *Device) Repeat(_ backend.Buffer, _ int, ops func()) { ops() }

// Wait reports the first error.
func (d *Device) Wait() error {
	if d.uncommitted && d.err == nil {
		d.uncommitted = false
		d.fail(d.pack.Commit())
	}
	return d.err
}

// Close stops the workers and frees all that the device holds.
func (d *Device) Close() error {
	d.fail(errors.New("the CPU device is closed"))
	d.pool.stop()
	return d.memory.freeAll()
}

func (d *Device) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// run does a job's tasks, unless the device has failed.
func (d *Device) run(j job, tasks int) {
	if d.err == nil {
		d.pool.run(j, tasks)
	}
}

// reserve makes room in the shared block, and reports whether the device can go on.
func (d *Device) reserve(size int) bool {
	if d.err == nil && (d.shared == nil || len(d.shared.bytes) < size) {
		d.shared.Free()
		d.shared, d.err = d.memory.allocate(size)
	}
	return d.err == nil
}
