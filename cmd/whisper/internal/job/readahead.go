package job

import (
	"runtime"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
)

// earlySeats returns seats for the recordings that are decoded while the model loads. More cores
// decode more in that time, up to the 300 MB that fill a large card's first batches.
func earlySeats(tasks int) []*seat {
	const secondsPerCore, mostCores = 300, 16
	cores := min(runtime.GOMAXPROCS(0), mostCores)
	seats := make([]*seat, min(tasks, max(cores/2, 1)))
	for i := range seats {
		seats[i] = newSeat(cores * secondsPerCore / len(seats))
	}
	return seats
}

// earlySource is a source of which the start has been read already.
type earlySource struct {
	blocks [][]float32
	err    error
	rest   whisper.Source
}

// readAhead decodes audio until a seat is given, so that the time a GPU takes to start is not lost.
func readAhead(source whisper.Source, seat *seat) whisper.Source {
	early := &earlySource{rest: source}
	for len(early.blocks) < seat.aheadSeconds && early.err == nil {
		select {
		case <-seat.given:
			return early
		default:
		}
		second := make([]float32, audio.SampleRate)
		var filled int
		if filled, early.err = fill(second, source); filled > 0 {
			early.blocks = append(early.blocks, second[:filled])
		}
	}
	return early
}

// fill reads until samples is full or the source fails or ends.
func fill(samples []float32, source whisper.Source) (filled int, err error) {
	for filled < len(samples) && err == nil {
		var n int
		n, err = source.Read(samples[filled:])
		filled += n
	}
	return filled, err
}

func (s *earlySource) Read(samples []float32) (int, error) {
	switch {
	case len(s.blocks) > 0:
		n := copy(samples, s.blocks[0])
		if s.blocks[0] = s.blocks[0][n:]; len(s.blocks[0]) == 0 {
			s.blocks[0], s.blocks = nil, s.blocks[1:]
		}
		return n, nil
	case s.err != nil:
		return 0, s.err
	}
	return s.rest.Read(samples)
}
