package vk

import (
	"cmp"
	"math"
	"unsafe"
)

const (
	// submissions is how many may be under way, with the one being recorded.
	submissions = 4
	// After a wait the device is idle, so it gets few commands at first, and then twice as many each time.
	leastCommands, mostCommands = 12, 96
)

// Stream runs commands one after another, each seeing all that the earlier ones wrote. It records them while
// the device runs the earlier ones. It keeps its first error, and skips all work from then on.
type Stream struct {
	device *Device
	// budget is the most work of one submission, unless a single dispatch has more.
	budget  float64
	ring    [submissions]submission
	current int
	limit   int
	// computing says that the last command was a dispatch.
	computing bool
	err       error
	profile   profile

	descriptors [MaxSpans]descriptor
	writes      [MaxSpans]descriptorWrite
	arguments   [MaxArguments]uint32
}

// submission is a command buffer, with what lasts until it has run.
type submission struct {
	pool, buffer, fence, queries uintptr
	staging                      *Block
	pending                      bool

	commands, staged int
	work             float64
	arrivals         []func()
	timed            []string
}

// NewStream makes the device's one stream. The budget is in the unit of Dispatch's work.
func (d *Device) NewStream(budget float64) (*Stream, error) {
	s := &Stream{device: d, budget: budget, limit: leastCommands}
	for i := range s.writes {
		s.writes[i] = descriptorWrite{
			header: header{sType: typeWriteSet}, dstBinding: uint32(i), descriptorCount: 1, descriptorType: descriptorStorage, pBufferInfo: &s.descriptors[i],
		}
	}
	for i := range s.ring {
		b := &s.ring[i]
		var errs [4]error
		b.pool, errs[0] = d.create("CommandPool", unsafe.Pointer(&commandPoolInfo{header: header{sType: typeCommandPool}, queueFamilyIndex: uint32(d.family)}))
		b.fence, errs[1] = d.create("Fence", unsafe.Pointer(&fenceInfo{header: header{sType: typeFence}}))
		b.queries, errs[2] = d.create("QueryPool", unsafe.Pointer(&queryPoolInfo{header: header{sType: typeQueryPool}, queryType: queryTimestamp, queryCount: 2 * mostCommands}))
		b.staging, errs[3] = d.newStaging(StagingBytes)
		if err := cmp.Or(errs[:]...); err != nil {
			return nil, err
		}
		info := commandBufferInfo{header: header{sType: typeCommandBuffer}, commandPool: b.pool, commandBufferCount: 1}
		if err := d.call("vkAllocateCommandBuffers", d.handle, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&b.buffer))); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Fail gives the stream an error, unless that is nil or it has one.
func (s *Stream) Fail(err error) { s.err = cmp.Or(s.err, err) }

// Err returns the first error so far.
func (s *Stream) Err() error { return s.err }

// Dispatch runs a grid of workgroups. Span i is the kernel's binding i, and the arguments are its push constants.
func (s *Stream) Dispatch(p *Pipeline, x, y int, work float64, spans []Span, arguments ...int) {
	b := s.next(true, work, 0)
	if b == nil {
		return
	}
	for i, span := range spans {
		s.descriptors[i] = descriptor{span.Block.buffer, uint64(span.Offset), uint64(span.Size)}
	}
	for i, argument := range arguments {
		s.arguments[i] = uint32(argument)
	}
	d := s.device
	d.do("vkCmdBindPipeline", b.buffer, bindCompute, p.handle)
	d.do("vkCmdPushDescriptorSetKHR", b.buffer, bindCompute, d.layout, 0, uintptr(len(spans)), uintptr(unsafe.Pointer(&s.writes)))
	d.do("vkCmdPushConstants", b.buffer, d.layout, shaderCompute, 0, 4*MaxArguments, uintptr(unsafe.Pointer(&s.arguments)))
	s.stamp(b, p.Name)
	d.do("vkCmdDispatch", b.buffer, uintptr(x), uintptr(y), 1)
	s.stamp(b, p.Name)
}

// next returns the submission that takes one more command, after a barrier, or nil if the stream has failed.
func (s *Stream) next(computing bool, work float64, staged int) *submission {
	b, d := &s.ring[s.current], s.device
	if b.commands >= s.limit || b.work+work > s.budget || b.staged+staged > StagingBytes {
		s.Flush()
		b = &s.ring[s.current]
	}
	if s.err == nil && b.commands == 0 {
		s.Fail(d.call("vkBeginCommandBuffer", b.buffer, uintptr(unsafe.Pointer(&beginInfo{header: header{sType: typeBegin}, flags: submitOnce}))))
	}
	if s.err != nil {
		return nil
	}
	if computing && s.computing {
		s.barrier(b, stageCompute, stageCompute, &afterDispatch)
	} else {
		s.barrier(b, stageCompute|stageTransfer, stageCompute|stageTransfer, &afterAny)
	}
	s.computing = computing
	b.commands++
	b.work += work
	return b
}

var (
	afterDispatch = memoryBarrier{header{sType: typeBarrier}, accessShaderWrite, accessShaderRead | accessShaderWrite}
	afterAny      = memoryBarrier{header{sType: typeBarrier}, accessShaderWrite | accessTransferWrite, accessShaderRead | accessShaderWrite | accessTransferRead | accessTransferWrite}
	beforeHost    = memoryBarrier{header{sType: typeBarrier}, accessTransferWrite, accessHostRead}
)

func (s *Stream) barrier(b *submission, before, after uintptr, memory *memoryBarrier) {
	s.device.do("vkCmdPipelineBarrier", b.buffer, before, after, 0, 1, uintptr(unsafe.Pointer(memory)), 0, 0, 0, 0)
}

// Flush hands the commands so far to the device.
func (s *Stream) Flush() {
	b, d := &s.ring[s.current], s.device
	if b.commands == 0 || s.err != nil {
		return
	}
	if len(b.arrivals) > 0 {
		s.barrier(b, stageTransfer, stageHost, &beforeHost)
	}
	if s.Fail(d.call("vkEndCommandBuffer", b.buffer)); s.err != nil {
		return
	}
	info := submitInfo{header: header{sType: typeSubmit}, commandBufferCount: 1, pCommandBuffers: &b.buffer}
	s.Fail(d.call("vkQueueSubmit", d.queue, 1, uintptr(unsafe.Pointer(&info)), b.fence))
	b.pending = s.err == nil
	s.current, s.limit = (s.current+1)%submissions, min(2*s.limit, mostCommands)
	s.retire(&s.ring[s.current])
}

// retire waits for a submission, delivers its downloads, and readies it for new commands.
func (s *Stream) retire(b *submission) {
	if !b.pending {
		return
	}
	d := s.device
	s.Fail(d.call("vkWaitForFences", d.handle, 1, uintptr(unsafe.Pointer(&b.fence)), 1, math.MaxUint))
	if s.err == nil {
		for _, arrive := range b.arrivals {
			arrive()
		}
		s.collect(b)
		s.Fail(d.call("vkResetFences", d.handle, 1, uintptr(unsafe.Pointer(&b.fence))))
		s.Fail(d.call("vkResetCommandPool", d.handle, b.pool, 0))
	}
	b.pending, b.commands, b.staged, b.work, b.arrivals, b.timed = false, 0, 0, 0, nil, nil
}

// Wait returns when the device is idle, with the first error.
func (s *Stream) Wait() error {
	s.Flush()
	for i := range submissions {
		s.retire(&s.ring[(s.current+i)%submissions])
	}
	s.limit = leastCommands
	return s.err
}
