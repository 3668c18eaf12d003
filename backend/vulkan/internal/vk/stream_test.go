//go:build !nocuda && (linux || windows) && (amd64 || arm64)

package vk

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
)

const budget = 10

// open returns a stream on the first device, and a span of that size.
func open(t *testing.T, size int) (*Stream, Span) {
	adapters, err := Adapters()
	if errors.Is(err, ErrNoDriver) || err == nil && adapters[0].Unfit != nil {
		t.Skip("needs a Vulkan device")
	}
	must(t, err)
	device, err := adapters[0].Open(false, nil)
	must(t, err)
	t.Cleanup(device.Close)
	stream, err := device.NewStream(budget)
	must(t, err)
	block, err := device.NewBlock(size)
	must(t, err)
	return stream, Span{Block: block, Size: size}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onSubmit calls a function before each submission, which fails with its result unless that is 0.
func onSubmit(d *Device, before func() result) {
	submit := d.address("vkQueueSubmit")
	d.addresses.Store("vkQueueSubmit", purego.NewCallback(func(queue, count, info, fence uintptr) uintptr {
		if r := before(); r != 0 {
			return uintptr(r)
		}
		return callC(submit, queue, count, info, fence)
	}))
}

func TestCopiesOutlastTheRing(t *testing.T) {
	sent := bytes.Repeat([]byte("a prime stride:17"), (submissions+1)*StagingBytes/17)
	stream, span := open(t, len(sent))
	got := make([]byte, len(sent))
	stream.Upload(span, func(part []byte, offset int) { copy(part, sent[offset:]) })
	stream.Download(span, func(part []byte, offset int) { copy(got[offset:], part) })
	if must(t, stream.Wait()); !bytes.Equal(got, sent) {
		t.Error("other bytes came back")
	}
}

func TestASubmissionKeepsToTheBudget(t *testing.T) {
	stream, _ := open(t, Alignment)
	submitted := 0
	onSubmit(stream.device, func() result { submitted++; return 0 })
	for _, work := range []float64{4, 4, 4, 3 * budget, 4} {
		stream.next(true, work, 0)
	}
	if must(t, stream.Wait()); submitted != 4 {
		t.Errorf("there were %d submissions", submitted)
	}
}

func TestALostDeviceEndsTheStream(t *testing.T) {
	stream, span := open(t, Alignment)
	submitted := 0
	onSubmit(stream.device, func() result { submitted++; return deviceLost })
	for range 2 {
		stream.Download(span, func([]byte, int) { t.Error("a download arrived") })
		if err := stream.Wait(); err == nil || !strings.Contains(err.Error(), "the device was lost") || submitted != 1 {
			t.Errorf("got %v after %d submissions", err, submitted)
		}
	}
}

func TestABlockBeyondTheHeapIsRefused(t *testing.T) {
	stream, _ := open(t, Alignment)
	if _, err := stream.device.NewBlock(int(stream.device.Memory)); !errors.Is(err, ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}

// The validation layers must report this one, or their silence on the others would say nothing.
func TestARaceOnPurpose(t *testing.T) {
	if os.Getenv("WHISPER_TEST_VULKAN_RACE") == "" {
		t.Skip("needs WHISPER_TEST_VULKAN_RACE, which make lavapipe sets")
	}
	stream, span := open(t, Alignment)
	stream.Clear(span)
	stream.device.do("vkCmdFillBuffer", stream.ring[stream.current].buffer, span.Block.buffer, 0, Alignment, 0)
	must(t, stream.Wait())
}
