package ptxsim

import (
	"cmp"
	"errors"
	"testing"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/kernels/ptx"
)

// counter returns a context, a byte of host memory, and a launch that adds 1 to it.
func counter() (driver.Context, *byte, driver.Launch) {
	c := must(New(Options{}).Open(0))
	host := must(c.AllocHost(4))
	clear(host)
	p := build(ptx.WarpSize, func(k *ptx.Kernel, out, in ptx.Pointer) { out.StoreIf(k.Thread().Eq(0), in.Load(ptx.U32).Add(1)) })
	return c, &host[0], launchOf(c, p, driver.HostPointer(host), driver.HostPointer(host))
}

func TestWorkRunsOnlyWhenWaitedFor(t *testing.T) {
	c, count, launch := counter()
	first, second, event := must(c.NewStream(false)), must(c.NewStream(false)), must(c.NewEvent())
	check := func(step string, err error, want byte) {
		t.Helper()
		if err != nil || *count != want {
			t.Fatalf("after %s: the count is %d, not %d, with the error %v", step, *count, want, err)
		}
	}
	check("launches", cmp.Or(c.Launch(first, launch), c.Record(first, event), c.Launch(first, launch)), 0)
	check("a wait for another stream", c.Synchronize(second), 0)
	check("a wait by way of an event", cmp.Or(c.StreamWait(second, event), c.Synchronize(second)), 1)
	check("a wait for the stream", c.Synchronize(first), 2)
	graph, err := c.Capture(first, func() error { return cmp.Or(c.Launch(first, launch), c.Launch(first, launch)) })
	check("a capture", cmp.Or(err, c.Synchronize(first)), 2)
	check("two replays", cmp.Or(c.LaunchGraph(first, graph), c.LaunchGraph(second, graph), c.Close()), 6)
}

func TestCaptureRefusesAWait(t *testing.T) {
	c, _, _ := counter()
	s := must(c.NewStream(false))
	if _, err := c.Capture(s, func() error { return c.Synchronize(s) }); err == nil {
		t.Error("a wait within a capture succeeded")
	}
	if err := c.Synchronize(s); err != nil {
		t.Errorf("after the capture: %v", err)
	}
}

func TestMemoryRunsOutAndComesBack(t *testing.T) {
	c := must(New(Options{Memory: 100}).Open(0))
	p := must(c.Alloc(60))
	if _, err := c.Alloc(60); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
	if err := c.Free(p); err != nil || must(c.FreeMemory()) != 100 {
		t.Errorf("Free gave %v and left %d bytes", err, must(c.FreeMemory()))
	}
	if c.Free(p) == nil {
		t.Error("memory was freed twice")
	}
}
