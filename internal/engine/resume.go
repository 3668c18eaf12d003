package engine

import (
	"maps"
	"slices"
)

// resume emits the windows that the journal holds, and moves the job on past them. It keeps
// the pieces of later windows, so that only what was on the device is decoded again.
func (j *job) resume(emit func(Update) error) (err error) {
	j.recalled = map[extent][]*pieceRecord{}
	j.journal, err = readJournal(j.Journal, func(r record) error {
		switch {
		case r.Piece != nil && j.soundPiece(r.Piece):
			j.recalled[r.Piece.Extent] = append(j.recalled[r.Piece.Extent], r.Piece)
			return nil
		case r.Window != nil && j.soundCheckpoint(r.Window.Next):
			j.from = r.Window.Next
			maps.DeleteFunc(j.recalled, func(at extent, _ []*pieceRecord) bool { return at.Start < j.from.Sample })
			return emit(r.Window.update(true))
		}
		return errDamaged
	})
	return err
}

func (w *windowRecord) update(resumed bool) Update {
	return Update{Segments: w.Segments, Language: w.Next.Language, Position: w.Position, Resumed: resumed}
}

func (j *job) knows(language string) bool {
	return language == "" || j.checkLanguages(Request{Languages: []string{language}}) == nil
}

func (j *job) soundCheckpoint(c checkpoint) bool {
	foreign := func(id int32) bool { return id < 0 || id >= j.special.Size }
	return within(seconds(c.Sample), 0, maxSeconds) && c.Clip >= 0 && c.Clip <= len(j.Clips) && j.knows(c.Language) &&
		len(c.History) <= j.promptRoom() && !slices.ContainsFunc(c.History, foreign)
}

// soundPiece reports whether the parts lie within the piece, and come to an end.
func (j *job) soundPiece(r *pieceRecord) bool {
	whole := r.Extent
	stray := func(part extent) bool {
		inside := part.Start >= whole.Start && part.Samples >= 0 && part.Samples <= whole.Samples &&
			part.Start-whole.Start <= int64(whole.Samples-part.Samples)
		return !inside || part.Depth < whole.Depth || part.Depth > maxDepth || part == whole
	}
	return whole.Start >= 0 && j.knows(r.Given) && r.Language != "" && j.knows(r.Language) &&
		(r.Retry == nil || r.Retry.Attempts > 0 && r.Retry.Attempts < len(j.Temperatures)) &&
		(r.Odds == nil || len(r.Odds) == int(j.special.Languages)) && !slices.ContainsFunc(r.Parts, stray)
}

// recall returns the last that an earlier run made of a piece, if anything. Whether the vote had
// ended when the piece began is a matter of timing, so a language that was detected is as good as given.
func (j *job) recall(p piece) *pieceRecord {
	for _, r := range slices.Backward(j.recalled[p.extent()]) {
		if r.Given == p.language || r.Language == p.language {
			return r
		}
	}
	return nil
}

// recallWinner returns the source's language if an earlier run knew it when the window began.
// The same votes are about to give it again.
func (j *job) recallWinner(window piece) string {
	if records := j.recalled[window.extent()]; len(records) > 0 {
		return records[0].Given
	}
	return ""
}
