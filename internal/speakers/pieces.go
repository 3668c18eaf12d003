package speakers

import (
	"cmp"
	"slices"

	"github.com/whisper/whisper/model/voice"
)

// piece is a span in which the speakers do not change.
type piece struct {
	span
	// voices is 1, 2 for an overlap, or 0 for a sound that is speech only if it gets words.
	voices int
	// changes counts the windows that hear another speaker than in the piece before.
	changes int
	phrase  *phrase
	// sound is its own if it is short, and otherwise its phrase's.
	sound *sound
}

// phrase is a piece, or a few that are too short alone and likely one speaker's. Phrases are what is clustered.
type phrase struct {
	sound
	span
	voices int
	// spoken leaves out the pauses between its pieces.
	spoken int
	roles  []role
}

// role is who the speaker of a phrase is in one of the segmenter's windows.
type role struct{ window, speaker int }

// clip is the samples that a sound is to be taken from.
type clip struct {
	sound   *sound
	samples []float32
}

// pieces cuts speech wherever the speaker may change.
func (t *tape) pieces(within span) (pieces []piece) {
	for run := range within.runs(func(i int) bool { return t.at(i).speech > faintSpeech*t.at(i).weight }) {
		before := len(pieces)
		for voices := 1; voices <= 2; voices++ {
			for part := range run.runs(func(i int) bool { return t.voices(i) == voices }) {
				for _, s := range t.split(part, voices) {
					pieces = append(pieces, piece{span: s, voices: voices})
				}
			}
		}
		if len(pieces) == before && run.length() >= shortestPiece && run.length() <= longestPiece {
			pieces = append(pieces, piece{span: run})
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.start, b.start) })
	from := within.start
	for i := range pieces {
		p := &pieces[i]
		for ; from <= p.start+min(shortestPiece, p.length()-1)/2; from++ {
			p.changes += int(t.at(from).changes)
		}
		from = max(from, p.end-shortestPiece/2)
	}
	return pieces
}

// split cuts where the segmenter hears a change, then at dips, and then what is still too long.
func (t *tape) split(s span, voices int) []span {
	at := func(i int) []span {
		return append(t.split(span{s.start, i}, voices), t.split(span{i, s.end}, voices)...)
	}
	inner := func(edge int) span { return span{s.start + edge, s.end - edge + 1} }
	dip := func(i int) float32 { return t.at(i).dip }
	if room := inner(shortestPiece); voices == 1 && room.length() > 0 {
		if i := room.best(func(i int) float32 { return float32(t.at(i).changes) }); t.at(i).changes > 0 {
			return at(i)
		}
	}
	if room := inner(shortestPiece + margin); voices == 1 && room.length() > 0 {
		if i := room.best(dip); dip(i) > leastDip {
			return at(i)
		}
	}
	if s.length() > longestPiece {
		return at(inner(longestPiece / 4).best(dip))
	}
	return []span{s}
}

// phrases groups pieces, and returns the clips that they need.
func (t *tape) phrases(pieces []piece, within span) (phrases []*phrase, clips []clip) {
	// A short span's print is better for a little of the pauses around it.
	want := func(s *sound, first, last int) {
		whole, room := span{pieces[first].start, pieces[last].end}, within
		if first > 0 {
			room.start = pieces[first-1].end
		}
		if last+1 < len(pieces) {
			room.end = pieces[last+1].start
		}
		if whole.length() < shortPiece {
			whole = span{max(whole.start-margin, room.start), min(whole.end+margin, room.end)}
		}
		if whole.length() >= shortestPiece {
			clips = append(clips, clip{s, t.samplesOf(whole)})
		}
	}
	for end := 0; end < len(pieces); {
		first := end
		ph := &phrase{span: pieces[first].span, voices: pieces[first].voices}
		for end = first + 1; end < len(pieces) && ph.takes(pieces[end]); end++ {
			ph.end = pieces[end].end
		}
		want(&ph.sound, first, end-1)
		for i := first; i < end; i++ {
			p := &pieces[i]
			p.phrase, p.sound, ph.spoken = ph, &ph.sound, ph.spoken+p.length()
			if end-first > 1 && p.length() < shortPiece {
				p.sound = new(sound)
				want(p.sound, i, i)
			}
		}
		ph.roles, phrases = t.roles(ph.span), append(phrases, ph)
	}
	return phrases, clips
}

func (ph *phrase) takes(p piece) bool {
	return ph.voices == 1 && p.voices == 1 && p.changes == 0 && p.start-ph.end < phraseGap &&
		p.end-ph.start <= longestPhrase && min(ph.length(), p.length()) < shortPiece
}

// roles returns who speaks most of a span, in each window that holds its middle.
func (t *tape) roles(s span) (roles []role) {
	middle := (s.start + s.end) / 2
	for window := min(middle/windowStep, t.windows-1); window >= 0 && middle < window*windowStep+voice.WindowFrames; window-- {
		var tally [4]int
		for i := max(s.start, window*windowStep); i < min(s.end, window*windowStep+voice.WindowFrames); i++ {
			tally[t.at(i).alone[window%2]]++
		}
		if most := slices.Index(tally[:], slices.Max(tally[:])); most > 0 {
			roles = append(roles, role{window, most})
		}
	}
	return roles
}
