package transcript

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// Speech without a long pause is settled once maxPending units wait, but for the
	// last keptPending, which are far enough back that later words do not move a break.
	maxPending  = 1000
	keptPending = 200
	// maxDelay is the most milliseconds that words wait for a speaker whom they talk over.
	maxDelay = 5000
	// contextBytes of a segment bear on the breaks in the next: a few words.
	contextBytes = 64
	// never stands for the start of the next cue when there is none.
	never = math.MaxInt64 / 2
)

// cueEncoder turns segments into cues. It gathers units until a long pause or
// a new speaker, then lays them out together and prints them.
type cueEncoder struct {
	options Options
	planner planner
	print   func(*cue)

	pending     []unit
	lastPiece   string // the end of the last unit's text
	behind      string // the end of the text so far
	lastStart   int64
	spokenEnd   int64 // of all words so far, however late they are shown
	turn        int64 // when the words of a speaker who talks over another may next be shown
	speaker     string
	japanese    bool
	rightToLeft bool

	printed  int
	earliest int64 // the start that is left for the next cue
	audioEnd int64
}

func newCueEncoder(options Options, printCue func(*cue)) *cueEncoder {
	return &cueEncoder{options: options, planner: planner{rules: newRules(options.Layout)}, print: printCue, audioEnd: never}
}

func (e *cueEncoder) add(segment Segment) error {
	if oneLine(segment.Text) == "" {
		return nil
	}
	// Text without kana and without a language stays with the script of the text before it.
	e.japanese = segment.Language == "ja" || segment.Language == "" && e.japanese || strings.ContainsFunc(segment.Text, isKana)
	e.rightToLeft = segment.runsRightToLeft(e.rightToLeft)
	if rows := segment.dialogueRows(); len(rows) > 1 && !e.options.BySegment {
		return e.addDialogue(segment, rows)
	}
	words := segment.timedWords()
	if speaker := oneLine(segment.Speaker); speaker != e.speaker {
		e.changeSpeaker(speaker, words[0].Start)
	}
	e.addWords(words, segment.Language)
	if e.options.BySegment {
		e.print(&cue{start: milliseconds(segment.Start), end: milliseconds(segment.End), lines: []line{e.pending}})
		e.pending = nil
	}
	return nil
}

// changeSpeaker lets the last speaker finish, and names the next, who starts at the given time.
func (e *cueEncoder) changeSpeaker(speaker string, start float64) {
	if len(e.pending) > 0 {
		e.turn = max(e.turn, min(e.pending[len(e.pending)-1].end, e.spokenEnd))
		// A short reply would only flash up. It keeps the next speaker waiting, but never longer than a cue's least time.
		e.lastStart = max(e.lastStart, min(e.pending[0].start, milliseconds(start))+e.planner.shortest+e.planner.gap)
	}
	e.settle(e.startOf(start), 0)
	if e.speaker = speaker; speaker != "" {
		e.behind = speaker + ":"
		e.push(Word{Text: speaker + ":", Start: start, End: start}, true, costFree)
		name := &e.pending[len(e.pending)-1]
		name.limit = max(name.limit, e.planner.LineWidth) // the script of the words decides, and not that of the name
	}
}

// startOf returns when to show speech that starts at a time: never before earlier words, and in its turn.
func (e *cueEncoder) startOf(seconds float64) int64 {
	spoken := milliseconds(seconds)
	return max(e.lastStart, spoken, min(e.turn, spoken+maxDelay))
}

func (e *cueEncoder) addWords(words []Word, language string) {
	text := joinWords(words)
	if needsSpace(e.lastPiece, text) {
		e.behind += " "
	}
	at, grammar, edges := len(e.behind), grammarOf(language), findEdges(text, e.japanese)
	text = e.behind + text
	end := len(strings.TrimRightFunc(e.behind, isBlank)) // of the last piece
	for _, word := range words {
		for index, piece := range spread(pieces(word.Text), word) {
			at += len(piece.Text)
			if piece.Text = oneLine(piece.Text); piece.Text == "" {
				continue
			}
			place := junction{
				behind: text[:end], ahead: text[end:], before: e.lastPiece, after: piece.Text,
				insideWord: index > 0, japanese: e.japanese, edge: edges.at(end - len(e.behind)),
			}
			cost := place.cost(grammar)
			if len(e.pending) == 1 && e.pending[0].text == e.speaker+":" {
				cost = costForbidden
			}
			e.push(piece, place.spaced(), cost)
			end = at
		}
	}
	e.behind = text[max(0, end-contextBytes):end]
}

// push adds a piece of text as a unit or, if no break may come before it, to the last unit.
func (e *cueEncoder) push(piece Word, spaced bool, cost float64) {
	e.lastPiece = piece.Text
	e.lastStart, e.spokenEnd = e.startOf(piece.Start), max(e.spokenEnd, milliseconds(piece.End))
	start, end := e.lastStart, max(e.lastStart, milliseconds(piece.End))
	if e.turn > milliseconds(piece.Start) { // words that have waited catch up at reading speed
		e.turn = start + e.planner.readingTime(utf8.RuneCountInString(piece.Text)+1)
		end = max(end, e.turn)
	}
	limit := e.planner.lineLimit(piece.Text, e.japanese)
	if len(e.pending) > 0 {
		last := &e.pending[len(e.pending)-1]
		if cost == costForbidden && len(last.text) < maxUnitBytes {
			if spaced {
				piece.Text = " " + piece.Text
			}
			last.append(piece.Text)
			last.limit = min(last.limit, limit)
			if start-last.end < longPause {
				last.end = max(last.end, end)
			}
			return
		}
		last.end = min(last.end, start)
		pause := start - last.end
		cost = afterPause(cost, pause)
		switch {
		case pause >= longPause:
			e.settle(start, 0)
		case len(e.pending) >= maxPending:
			e.settle(start, keptPending)
		}
	}
	next := unit{spaced: spaced, start: start, end: end, limit: limit, rightToLeft: e.rightToLeft, breakCost: cost}
	next.append(piece.Text)
	e.pending = append(e.pending, next)
}

// maxUnitBytes is far more than any line holds. It bounds the work on text that offers no break.
const maxUnitBytes = 4096

// settle lays out the pending units, given when the speech after them starts, and prints their cues.
// Cues that hold any of the last keep units stay pending.
func (e *cueEncoder) settle(next int64, keep int) {
	if len(e.pending) == 0 || e.options.BySegment {
		return
	}
	cues := e.planner.plan(e.pending, next)
	e.planner.schedule(cues, e.earliest, next)
	done := 0
	for i := range cues {
		size := 0
		for _, line := range cues[i].lines {
			size += len(line)
		}
		if done > 0 && done+size > len(e.pending)-keep {
			break
		}
		done += size
		e.emit(&cues[i])
	}
	e.pending = slices.Delete(e.pending, 0, done)
}

func (e *cueEncoder) emit(c *cue) {
	c.end = min(c.end, max(e.audioEnd, c.start+e.planner.need(c.characters())))
	e.print(c)
	e.printed++
	e.earliest = c.end + e.planner.gap
	if e.options.OnFault == nil {
		return
	}
	if broken := e.planner.broken(c); len(broken) > 0 {
		text := oneLine(c.render(" / ", func(_ int, text string) string { return text }))
		e.options.OnFault(Fault{Cue: e.printed, Start: float64(c.start) / 1000, End: float64(c.end) / 1000, Text: text, Rules: broken})
	}
}

// flush ends the last cue as if the audio ended with its speech, since more may follow at once.
func (e *cueEncoder) flush() error {
	if len(e.pending) > 0 {
		e.audioEnd = e.pending[len(e.pending)-1].end
		e.settle(never, 0)
		e.audioEnd = never
	}
	return nil
}

func (e *cueEncoder) finish(info Info) error {
	e.endAt(info.Duration)
	e.settle(never, 0)
	return nil
}

// endAt takes the length of the audio, or 0 if that is not known.
func (e *cueEncoder) endAt(seconds float64) {
	if seconds > 0 && len(e.pending) > 0 {
		e.audioEnd = max(milliseconds(seconds), e.pending[len(e.pending)-1].end)
	}
}
