package driver

import (
	"cmp"
	"unsafe"
)

const (
	streamNonBlocking = 1 // CU_STREAM_NON_BLOCKING
	captureRelaxed    = 2 // CU_STREAM_CAPTURE_MODE_RELAXED
	freeStream        = "cuStreamDestroy_v2"
	freeGraph         = "cuGraphExecDestroy"
)

func (c *context) NewStream(urgent bool) (Stream, error) {
	var priority int32 // lower numbers go first
	if urgent {
		priority = -1
	}
	handle, err := c.create("cuStreamCreateWithPriority", freeStream, streamNonBlocking, uintptr(priority))
	return Stream(handle), err
}

func (c *context) Synchronize(s Stream) error { return c.call("cuStreamSynchronize", uintptr(s)) }

func (c *context) NewEvent() (Event, error) {
	handle, err := c.create("cuEventCreate", "cuEventDestroy_v2", 0)
	return Event(handle), err
}

func (c *context) Record(s Stream, e Event) error {
	return c.call("cuEventRecord", uintptr(e), uintptr(s))
}

func (c *context) WaitEvent(e Event) error { return c.call("cuEventSynchronize", uintptr(e)) }

func (c *context) StreamWait(s Stream, e Event) error {
	return c.call("cuStreamWaitEvent", uintptr(s), uintptr(e), 0)
}

func (c *context) Elapsed(start, end Event) (float32, error) {
	var milliseconds float32
	err := c.call("cuEventElapsedTime", uintptr(unsafe.Pointer(&milliseconds)), uintptr(start), uintptr(end))
	return milliseconds, err
}

func (c *context) Capture(s Stream, record func() error) (Graph, error) {
	if err := c.call("cuStreamBeginCapture_v2", uintptr(s), captureRelaxed); err != nil {
		return 0, err
	}
	recordErr := record()
	var graph uintptr
	err := cmp.Or(recordErr, c.call("cuStreamEndCapture", uintptr(s), uintptr(unsafe.Pointer(&graph))))
	if graph == 0 {
		return 0, err
	}
	var executable uintptr
	if err == nil {
		executable, err = c.create("cuGraphInstantiateWithFlags", freeGraph, graph, 0)
	}
	return Graph(executable), cmp.Or(err, c.call("cuGraphDestroy", graph))
}

func (c *context) LaunchGraph(s Stream, g Graph) error {
	return c.call("cuGraphLaunch", uintptr(g), uintptr(s))
}

func (c *context) FreeGraph(g Graph) error { return c.release(resource{freeGraph, uintptr(g)}) }
