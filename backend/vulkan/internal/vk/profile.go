package vk

import (
	"errors"
	"time"
	"unsafe"
)

// Timing is the time spent in the pipelines of one name.
type Timing struct {
	Dispatches int
	Time       time.Duration
}

// profile is nil unless dispatches are being timed.
type profile map[string]Timing

// StartProfile times each dispatch from here on.
func (s *Stream) StartProfile() {
	if s.device.tick == 0 {
		s.Fail(errors.New("the device has no timestamps for a profile"))
	}
	s.profile = profile{}
}

// StopProfile waits, and returns the times since StartProfile by name.
func (s *Stream) StopProfile() (map[string]Timing, error) {
	err, times := s.Wait(), s.profile
	s.profile = nil
	return times, err
}

// stamp is called before and after a dispatch.
func (s *Stream) stamp(b *submission, name string) {
	if s.profile == nil {
		return
	}
	if len(b.timed) == 0 {
		s.device.do("vkCmdResetQueryPool", b.buffer, b.queries, 0, 2*mostCommands)
	}
	s.device.do("vkCmdWriteTimestamp", b.buffer, stageBottom, b.queries, uintptr(len(b.timed)))
	b.timed = append(b.timed, name)
}

func (s *Stream) collect(b *submission) {
	if len(b.timed) == 0 {
		return
	}
	d, ticks := s.device, make([]uint64, len(b.timed))
	s.Fail(d.call("vkGetQueryPoolResults", d.handle, b.queries, 0, uintptr(len(ticks)), uintptr(8*len(ticks)), uintptr(unsafe.Pointer(&ticks[0])), 8, queryWide))
	for i := 0; i < len(ticks); i += 2 {
		sum := s.profile[b.timed[i]]
		s.profile[b.timed[i]] = Timing{sum.Dispatches + 1, sum.Time + time.Duration(float64(ticks[i+1]-ticks[i])*float64(d.tick))}
	}
}
