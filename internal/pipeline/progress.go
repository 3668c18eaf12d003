package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/whisper/whisper/internal/schedule"
)

// progressEvery is how often the progress is looked at.
const progressEvery = 200 * time.Millisecond

// progress adds up the work on the windows whose text is yet to be delivered, and can hurry the first of them.
type progress struct {
	// report may be nil. It was last told reported.
	report   func(seconds float64)
	reported float64

	mutex sync.Mutex
	// The first of the windows starts at delivered, and each other where the one before ends.
	delivered float64
	windows   []underWay
	hurry     bool
}

type underWay struct {
	end  float64
	turn *schedule.Turn
}

func (p *progress) add(end float64, turn *schedule.Turn) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.windows = append(p.windows, underWay{end, turn})
	p.hurryFirst()
}

// pass drops the first window, whose text has come, and says whether the next is to be hurried.
func (p *progress) pass(hurry bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.delivered, p.windows, p.hurry = p.windows[0].end, p.windows[1:], hurry
	p.hurryFirst()
}

func (p *progress) hurryFirst() {
	if p.hurry && len(p.windows) > 0 {
		p.windows[0].turn.Hurry(schedule.First)
	}
}

func (p *progress) seconds() float64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	sum, start := p.delivered, p.delivered
	for _, w := range p.windows {
		sum, start = sum+(w.end-start)*w.turn.Share(), w.end
	}
	return sum
}

// tell reports the progress, if it has moved.
func (p *progress) tell() {
	if p.report == nil {
		return
	}
	if now := p.seconds(); now > p.reported {
		p.reported = now
		p.report(now)
	}
}

// await receives a value, and tells the progress meanwhile.
func await[T any](ctx context.Context, p *progress, from <-chan T) (value T, err error) {
	var ticks <-chan time.Time
	if p.report != nil {
		ticks = time.Tick(progressEvery)
	}
	for {
		select {
		case <-ticks:
			p.tell()
			continue
		case value = <-from:
		case <-ctx.Done():
		}
		return value, ctx.Err()
	}
}
