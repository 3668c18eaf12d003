package script

import (
	"math"
	"slices"
)

// Between anchors, the two sides are compared letter by letter, so that a name which was misheard still finds its place.
// A path either follows both, or skips: that is free for any length, but costs to begin and to end.

// What a path gains and loses. Unrelated texts lose by being followed.
const (
	sameLetter, otherLetter = 2, -2
	// A skip begins or ends: anywhere, within a sentence of the text, and within fluent speech.
	skipEdge, insideSentence, insideSpeech = -2, -8, -4
)

// maxCells bounds one comparison. Of a larger one, only cornerLetters beside each anchor are compared.
const maxCells, cornerLetters = 16 << 20, 2000

// block is the words from one pair up to another, which stand in each other's place unless they are skipped.
type block struct {
	from, to pair
	skipped  bool
}

type matcher struct {
	text, heard []word
	blocks      []block
}

// match returns blocks that cover both sides, in order.
func match(text, heard []word) []block {
	m := &matcher{text: text, heard: heard}
	var from pair
	sure := anchors(text, heard)
	for i, to := range sure {
		m.between(from, to, i == 0, false)
		from = to
	}
	m.between(from, pair{len(text), len(heard)}, len(sure) == 0, true)
	return m.blocks
}

// between adds the blocks from one pair to another. An end that is loose is no anchor, and may lie in a skip.
func (m *matcher) between(from, to pair, looseStart, looseEnd bool) {
	text, heard := m.text[from.text:to.text], m.heard[from.heard:to.heard]
	if int64(letters(text)+1)*int64(letters(heard)+1) <= maxCells {
		m.compare(from, to, looseStart, looseEnd)
		return
	}
	textHead, textTail := corners(text)
	heardHead, heardTail := corners(heard)
	head, tail := pair{from.text + textHead, from.heard + heardHead}, pair{to.text - textTail, to.heard - heardTail}
	m.compare(from, head, looseStart, true)
	m.add(block{head, tail, true})
	m.compare(tail, to, true, looseEnd)
}

// corners returns how many words at each end are compared.
func corners(words []word) (head, tail int) {
	for count := 0; head < len(words)/2 && count+len(words[head].key) <= cornerLetters; head++ {
		count += len(words[head].key)
	}
	for count := 0; head+tail < len(words) && count+len(words[len(words)-1-tail].key) <= cornerLetters; tail++ {
		count += len(words[len(words)-1-tail].key)
	}
	return head, tail
}

func (m *matcher) add(b block) {
	switch last := len(m.blocks) - 1; {
	case b.from == b.to:
	case b.skipped && last >= 0 && m.blocks[last].skipped:
		m.blocks[last].to = b.to
	default:
		m.blocks = append(m.blocks, b)
	}
}

// side is the letters of some words. For the place before each, and the end, it has the word that starts there or -1, and what a skip's edge costs.
type side struct {
	letters []rune
	word    []int
	edge    []int32
}

const never = math.MinInt32 / 4

func newSide(words []word, from, to int, inside int32) (s side) {
	for i := from; i <= to; i++ {
		s.word, s.edge = append(s.word, i), append(s.edge, 0)
		if i < len(words) && !words[i].opens {
			s.edge[len(s.edge)-1] = inside
		}
		if i < to {
			s.letters = append(s.letters, words[i].key...)
			for range len(words[i].key) - 1 {
				s.word, s.edge = append(s.word, -1), append(s.edge, never)
			}
		}
	}
	return s
}

// How a path came to a cell. The low two bits are for one that follows, the next two for one that skips.
const (
	byBoth = iota
	byText
	byHeard
	bySwitch
)

// compare adds the blocks of the best path.
func (m *matcher) compare(from, to pair, looseStart, looseEnd bool) {
	text, heard := newSide(m.text, from.text, to.text, insideSentence), newSide(m.heard, from.heard, to.heard, insideSpeech)
	moves, skipping := search(text, heard, looseStart, looseEnd)
	var found []block
	for i, j := len(text.letters), len(heard.letters); i > 0 || j > 0; {
		move := moves[i*len(heard.word)+j]
		if skipping {
			move >>= 2
		}
		switch move & 3 {
		case bySwitch:
			skipping = !skipping
			continue
		case byBoth:
			i, j = i-1, j-1
		case byText:
			i--
		case byHeard:
			j--
		}
		if at := (pair{text.word[i], heard.word[j]}); at.text >= 0 && at.heard >= 0 {
			found, to = append(found, block{at, to, skipping}), at
		}
	}
	for _, b := range slices.Backward(found) {
		m.add(b)
	}
}

// likeness is 0 for a digit and a letter, which may spell it.
func likeness(a, b rune) int32 {
	switch {
	case a == b:
		return sameLetter
	case (a >= '0' && a <= '9') != (b >= '0' && b <= '9'):
		return 0
	}
	return otherLetter
}

// way is the best that is known to a cell.
type way struct {
	score int32
	move  uint8
}

func (w way) or(score int32, move uint8) way {
	if score > w.score {
		return way{score, move}
	}
	return w
}

// search returns the moves of the best paths to all cells, and whether the best of all ends in a skip.
func search(text, heard side, looseStart, looseEnd bool) (moves []uint8, skipping bool) {
	width := len(heard.word)
	moves = make([]uint8, len(text.word)*width)
	follows, skips := make([]int32, width), make([]int32, width)
	firstSkip := int32(never)
	if looseStart {
		firstSkip = 0
	}
	for i := range text.word {
		var diagonal int32
		for j := range width {
			follow, skip := way{score: never}, way{score: never}
			if i == 0 && j == 0 {
				follow.score, skip.score = 0, firstSkip
			}
			if i > 0 && j > 0 {
				follow = way{diagonal + likeness(text.letters[i-1], heard.letters[j-1]), byBoth}
			}
			if i > 0 {
				follow, skip = follow.or(follows[j]+otherLetter, byText), skip.or(skips[j], byText)
			}
			if j > 0 {
				follow, skip = follow.or(follows[j-1]+otherLetter, byHeard), skip.or(skips[j-1], byHeard)
			}
			edge := skipEdge + text.edge[i] + heard.edge[j]
			follow, skip = follow.or(skip.score+edge, bySwitch), skip.or(follow.score+edge, bySwitch)
			diagonal, follows[j], skips[j], moves[i*width+j] = follows[j], follow.score, skip.score, follow.move|skip.move<<2
		}
	}
	return moves, looseEnd && skips[width-1] > follows[width-1]
}
