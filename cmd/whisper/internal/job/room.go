package job

import (
	"context"
	"math"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
)

// room admits as many recordings as it takes to fill two batches, and no more: each one
// that is open costs memory, and holds windows that an interruption would lose.
type room struct {
	windows *semaphore.Weighted
	// widest is the most windows that one recording counts for.
	widest int64
}

// seat is the windows that one recording holds in a room. It may be asked for before there is a room.
type seat struct {
	// given is closed once the recording may go to the model.
	given chan struct{}
	// aheadSeconds is how much of it is decoded until then.
	aheadSeconds int

	mutex   sync.Mutex
	room    *room
	windows int64
}

func newSeat(aheadSeconds int) *seat {
	return &seat{given: make(chan struct{}), aheadSeconds: aheadSeconds, windows: math.MaxInt64}
}

func newRoom(batchSize int) *room {
	// A large batch outruns one core's decoding of audio, so it takes more long recordings at once.
	longRecordings := max(2, min(runtime.GOMAXPROCS(0), batchSize/4))
	widest := int64(max(1, 2*batchSize/longRecordings))
	return &room{semaphore.NewWeighted(int64(2*batchSize) + widest - 1), widest}
}

// give waits until a recording of any length would fit, and gives it its seat.
func (r *room) give(ctx context.Context, s *seat) error {
	if err := r.windows.Acquire(ctx, r.widest); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.room, s.windows = r, min(s.windows, r.widest)
	r.windows.Release(r.widest - s.windows)
	close(s.given)
	return nil
}

// shrink gives back all but the given number of windows.
func (s *seat) shrink(windows int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if windows < s.windows && s.room != nil {
		s.room.windows.Release(s.windows - windows)
	}
	s.windows = min(s.windows, windows)
}

// shrinkTo keeps the windows that some seconds of audio need.
func (s *seat) shrinkTo(seconds float64) {
	const window = 30
	s.shrink(1 + int64(max(seconds, 0)/window))
}
