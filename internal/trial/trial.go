// Package trial tries a GPU before its first use, since drivers in the field return wrong numbers, crash,
// or are slower than the CPU. The verdict is kept in a file.
package trial

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/disk"
)

// ErrUnfinished says that the process has ended during each of the last trials, as it does if the driver crashes.
var ErrUnfinished = errors.New("its last two checks did not finish")

// Verdict is on a device that has passed the check. Its paces are 0 if it was not raced.
type Verdict struct{ GPU, CPU Pace }

// Trial is that of one device, driver and set of kernels.
type Trial struct {
	// Open starts the device, which the trial closes.
	Open func() (backend.Device, error)
	// Path is the file of the verdict. If it cannot be written, each run has its own trial.
	Path string
	// Race also times the device beside the CPU.
	Race bool
	// Insist tries a device whose last trials did not finish.
	Insist bool
	// Announce is called before a trial, with the reason why its verdict will not be kept, if there is one.
	Announce func(unkept error)
}

// record is the content of the file.
type record struct {
	Verdict
	Passed bool
	// Unfinished counts the trials in a row that never returned. One may have been killed.
	Unfinished int
}

// shelfLife is how long a device stays passed over, since it may only have been busy.
const shelfLife = 24 * time.Hour

// Run returns the verdict that is kept, or else holds the trial. A failure is not kept. A driver's
// compiler cannot be stopped, so when the context ends, the trial is left to run out.
func (t Trial) Run(ctx context.Context) (Verdict, error) {
	if r := t.read(); r.Passed {
		return r.Verdict, nil
	}
	defer t.lock(ctx)()
	r := t.read()
	switch {
	case ctx.Err() != nil:
		return Verdict{}, ctx.Err()
	case r.Passed:
		return r.Verdict, nil
	case r.Unfinished >= 2 && !t.Insist:
		return Verdict{}, ErrUnfinished
	}
	t.Announce(t.write(record{Unfinished: r.Unfinished + 1}))
	var verdict Verdict
	done := make(chan error, 1)
	go func() {
		var err error
		verdict, err = t.hold()
		done <- err
	}()
	select {
	case err := <-done:
		_ = t.write(record{Verdict: verdict, Passed: err == nil}) // the first write has told
		return verdict, err
	case <-ctx.Done():
		_ = t.write(r)
		return Verdict{}, ctx.Err()
	}
}

func (t Trial) hold() (Verdict, error) {
	device, err := t.Open()
	if err != nil {
		return Verdict{}, err
	}
	defer device.Close() //nolint:errcheck // its errors come from Wait
	if err := check(device); err != nil || !t.Race {
		return Verdict{}, err
	}
	return race(device)
}

// lock waits for another process's trial, which would spoil this one's times and pass for unfinished.
func (t Trial) lock(ctx context.Context) (unlock func()) {
	if t.Path == "" || os.MkdirAll(filepath.Dir(t.Path), 0o755) != nil {
		return func() {}
	}
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		lock, err := disk.TryLock(t.Path + ".lock")
		if err == nil {
			return func() { _ = lock.Close() } // it holds no data
		}
		if !errors.Is(err, disk.ErrLocked) || ctx.Err() != nil || time.Since(start) > time.Minute {
			return func() {}
		}
	}
}

// read returns the zero value for a file that is missing, damaged or stale.
func (t Trial) read() (r record) {
	content, err := os.ReadFile(t.Path)
	info, statErr := os.Stat(t.Path)
	if err != nil || statErr != nil || json.Unmarshal(content, &r) != nil {
		return record{}
	}
	if lost := !r.Passed || r.GPU < r.CPU; lost && time.Since(info.ModTime()) > shelfLife {
		return record{}
	}
	return r
}

func (t Trial) write(r record) error {
	if t.Path == "" {
		return errors.New("there is no folder for it")
	}
	return disk.Replace(t.Path, "", 0o644, func(file *os.File) error { return json.NewEncoder(file).Encode(r) })
}
