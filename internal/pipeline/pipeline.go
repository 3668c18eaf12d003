// Package pipeline wires the stages for a recording:
//
//	cut -> decode -> align -> judge -> join
//	          ^                 |
//	          `-- another try --'
//
// One goroutine cuts the source into windows, each window has a goroutine of its own, and
// the caller's delivers their text in order.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/journal"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/transcript"
)

// hurriedWindows is how many of a source's windows are hurried at most, one after the other, until there is text.
const hurriedWindows = 3

// outcome is what became of one window, or the error that ended the source.
type outcome struct {
	join.Stretch
	err error
}

// run is one source on its way.
type run struct {
	hearer
	ballot   *join.Ballot
	party    *schedule.Party
	progress *progress
	// unsound is set once a failure has ended a window or the vote early.
	unsound atomic.Bool
}

// Run transcribes a source from a place on, and calls deliver with each window's text, in order
// and on the calling goroutine. If the source fails, what came before is delivered first. The
// journal may be nil. When Run returns early, a Read of the source may still be in progress.
func Run(ctx context.Context, d *decode.Decoder, j *journal.Journal, source cut.Source, from join.Place, deliver func(join.Stretch) error) (transcript.Info, error) {
	info := transcript.Info{Language: from.Language, Duration: cut.Seconds(from.Sample)}
	windows, err := cut.From(source, from.Sample)
	if err != nil {
		return info, err
	}
	windows.Streaming = d.Request.Streaming
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	party, hurry := schedule.Join(ctx)
	r := &run{
		hearer: hearer{d, j}, ballot: join.NewBallot(d.Request, from), party: party,
		progress: &progress{report: d.Request.Progress, reported: info.Duration, delivered: info.Duration},
	}
	// The room here lets later windows go on while an earlier one is decoded again.
	outcomes := make(chan chan outcome, 2*cap(d.Queue.InFlight)+join.BallotSpan)
	go r.launch(ctx, windows, hurry, outcomes)
	for count := 1; ; count++ {
		next, err := await(ctx, r.progress, outcomes)
		o := outcome{err: err}
		if next != nil {
			o, err = await(ctx, r.progress, next)
		}
		if err = cmp.Or(err, o.err); err != nil || next == nil {
			if len(from.Held) > 0 && ctx.Err() == nil {
				last := join.Stretch{Segments: from.Held, Position: info.Duration, Next: from, Unsound: err != nil}
				last.Next.Held = nil
				err = cmp.Or(err, deliver(last))
			}
			return info, err
		}
		s := o.After(from.Held, d.Request)
		from, s.Unsound, info = s.Next, r.unsound.Load(), transcript.Info{Language: s.Next.Language, Duration: s.Position}
		if from.Vote != nil { // This stands if the run ends before the vote.
			info.Language = from.Vote.Language
		}
		hurry = hurry && count < hurriedWindows && join.Draft{Segments: s.Segments}.Kept() == 0
		r.progress.pass(hurry)
		if err := deliver(s); err != nil {
			return info, err
		}
		r.progress.tell()
	}
}

// launch starts work on each window of the source, and queues where its outcome will arrive.
// The first may have haste.
func (r *run) launch(ctx context.Context, windows *cut.Cutter, hurry bool, outcomes chan<- chan outcome) {
	defer close(outcomes)
	for index := 0; ; index++ {
		w, err := windows.Next(ctx)
		if windows.Failed() {
			r.unsound.Store(true)
		}
		result := make(chan outcome, 1)
		if err != nil {
			if r.ballot.Cast(index, join.Vote{Last: true}); !errors.Is(err, io.EOF) {
				result <- outcome{err: err}
				send(ctx, outcomes, result)
			}
			return
		}
		haste, last := schedule.Ordinary, windows.Ended()
		switch {
		case !hurry || index > 0:
		case last:
			haste = schedule.Brief
		default:
			haste = schedule.First
		}
		if !send(ctx, outcomes, result) {
			return
		}
		ctx, turn, err := r.Queue.Begin(ctx, r.party, haste)
		if err != nil {
			return
		}
		r.progress.add(cut.Seconds(w.End), turn)
		go func() { result <- r.window(ctx, turn, index, w, last) }()
	}
}

// window transcribes one window. While the source's language is open, the window is decoded
// in its own, votes with what it heard, and is decoded again if the vote goes another way.
func (r *run) window(ctx context.Context, turn *schedule.Turn, index int, w cut.Window, last bool) outcome {
	var language string
	if !r.Request.Multilingual {
		// If an earlier run knew the language by now, the same votes are about to give it again.
		earlier := r.journal.Drafts(w.Extent())
		if language = r.ballot.Winner(); language == "" && len(earlier) > 0 {
			language = earlier[0].Given
		}
	}
	draft, err := r.hear(ctx, w.Piece, language)
	turn.End() // A window that waits for the vote must not keep other voters out.
	if err != nil {
		r.unsound.Store(true)
		r.ballot.Cast(index, join.Vote{Last: true})
		return outcome{err: err}
	}
	vote := join.Vote{Odds: draft.Odds, Language: draft.Language, Words: draft.Kept(), Last: last}
	r.ballot.Cast(index, vote)
	settled, err := r.ballot.Await(ctx, index)
	if !r.Request.Multilingual && settled != "" && draft.Language != "" && draft.Language != settled {
		draft, err = r.hear(ctx, w.Piece, settled)
	}
	next := join.Place{Sample: w.End, Language: settled}
	if settled == "" && vote.Counts() {
		next.Vote = &vote
	}
	return outcome{join.Stretch{Segments: draft.Placed(w, r.Request), Position: cut.Seconds(next.Sample), Next: next}, err}
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
