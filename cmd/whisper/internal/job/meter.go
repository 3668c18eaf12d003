package job

import (
	"errors"
	"sync"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/transcript"
)

// meter adds up the progress of all tasks, and speaks to the observer for them. It weighs
// a task by its size in bytes, which is known without opening the recording.
type meter struct {
	observer Observer

	mutex                 sync.Mutex
	progress              Progress
	totalBytes, doneBytes int64
	ended                 int // tasks that were pending, and are done or have failed
	started               bool
	// busy are the tasks that another process had when their turn came.
	busy []Task
}

func (m *meter) start(info whisper.Info) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.started {
		m.started = true
		m.observer.Started(info)
	}
}

func (m *meter) notice(notice Notice) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.observer.Noticed(notice)
}

func (m *meter) segment(input string, segment transcript.Segment) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.observer.Segment(input, segment)
}

// advance counts audio that was transcribed, a change in the work ahead of that, and the bytes that they stand for.
func (m *meter) advance(seconds float64, ahead time.Duration, bytes int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.progress.Seconds += seconds
	m.progress.Ahead += ahead
	m.report(bytes)
}

// end counts a task that has ended, and those of its bytes that advance has not counted.
func (m *meter) end(bytes int64, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.ended++
	switch {
	case errors.Is(err, errDone):
		m.progress.Skipped++
		m.totalBytes, bytes = m.totalBytes-bytes, 0
	case err != nil:
		m.progress.Failed++
	default:
		m.progress.Done++
	}
	m.report(bytes)
}

// postpone notes a task that is busy. The bytes that advance has counted of it are to be done again.
func (m *meter) postpone(task Task, bytes int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.busy = append(m.busy, task)
	m.totalBytes += bytes
}

func (m *meter) report(bytes int64) {
	m.doneBytes += bytes
	if m.doneBytes > 0 {
		m.progress.Share = float64(m.doneBytes) / float64(m.totalBytes)
	}
	m.observer.Progress(m.progress)
}

// skip takes bytes that an earlier run did out of the work, so that they do not pass for speed.
func (m *meter) skip(bytes int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.totalBytes -= bytes
}

// partMeter turns positions in a part into the seconds and the bytes that the meter counts.
type partMeter struct {
	task   *transcription
	length float64 // in seconds, or 0 if it is unknown
	// The text has come up to position, and the work amounts to worked. The meter has ahead as their difference.
	position, worked float64
	ahead            time.Duration
	bytes, reported  int64
}

func (t *transcription) newPartMeter(p part) *partMeter {
	length, _ := p.source.Duration()
	return &partMeter{task: t, length: length.Seconds(), bytes: p.bytes}
}

func (p *partMeter) advanceTo(position float64) {
	seconds := position - p.position
	p.position = position
	p.report(seconds, p.moveTo(position))
}

func (p *partMeter) workTo(worked float64) { p.report(0, p.moveTo(worked)) }

func (p *partMeter) skipTo(position float64) {
	p.position = position
	p.task.skip(p.moveTo(position))
}

// close takes back the work that has given no text.
func (p *partMeter) close() {
	if p.worked = p.position; p.ahead != 0 {
		p.report(0, 0)
	}
}

func (p *partMeter) report(seconds float64, bytes int64) {
	ahead := time.Duration((p.worked - p.position) * float64(time.Second))
	p.task.advance(seconds, ahead-p.ahead, bytes)
	p.ahead = ahead
}

// moveTo returns the bytes that the work has newly come to stand for.
func (p *partMeter) moveTo(worked float64) (bytes int64) {
	if p.worked = max(p.worked, worked); p.length > 0 {
		bytes = int64(float64(p.bytes)*min(p.worked/p.length, 1)) - p.reported
	}
	p.reported += bytes
	p.task.countedBytes.Add(bytes)
	return bytes
}
