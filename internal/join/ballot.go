package join

import (
	"context"
	"sync"

	"github.com/whisper/whisper/internal/request"
)

// The vote on a source's language.
const (
	// ballotQuorum windows with speech settle it if they agree, and ballotLimit in any case.
	ballotQuorum, ballotLimit = 3, 5
	// BallotSpan is the most windows that are waited for, from the first with speech.
	BallotSpan = 10
	// sureShare is the share of the weight that counts as agreement.
	sureShare = 0.9
	// certainShare lets a window's text go before the vote even in a language that Whisper takes for another.
	certainShare = 0.98
	// fullVote is the number of words that gives a window its whole weight.
	fullVote = 20
)

// Odds are weights, in the order of the model's languages.
type Odds []float32

// add returns the sum with other odds, times a weight. It is nil until it has any weight.
func (odds Odds) add(other Odds, weight int) Odds {
	if odds == nil && other != nil && weight > 0 {
		odds = make(Odds, len(other))
	}
	for i := range min(len(odds), len(other)) {
		odds[i] += other[i] * float32(weight)
	}
	return odds
}

// normalized scales the odds to a sum of 1.
func (odds Odds) normalized() Odds {
	var total float64
	for _, weight := range odds {
		total += float64(weight)
	}
	for i := range odds {
		odds[i] /= float32(total)
	}
	return odds
}

// Vote is what one window says of the language.
type Vote struct {
	Odds Odds `json:"odds"`
	// Language is the one that it was decoded in.
	Language string `json:"language"`
	// Words is how many it kept. A window without any abstains.
	Words int `json:"words"`
	// Last says that no votes follow.
	Last bool `json:"-"`
}

// Counts reports whether the window does not abstain.
func (v Vote) Counts() bool { return v.Words > 0 && v.Odds != nil }

// stands reports whether the window is so sure of its language that it would keep it in a recording of any other.
func (v Vote) stands(r *request.Checked) bool {
	language, share := r.Likeliest(v.Odds)
	if language != v.Language || share < sureShare {
		return false
	}
	for i := 0; i < len(v.Odds) && share < certainShare; i++ {
		other := r.Tokenizer.Language(i)
		if rival, _ := r.Rival(v.Odds, other); other != language && rival != language {
			return false
		}
	}
	return true
}

// Ballot settles a source's language from its first windows with speech. It counts votes
// in the order of the windows, so the result does not depend on when they come.
type Ballot struct {
	request *request.Checked

	mutex   sync.Mutex
	changed chan struct{}
	early   map[int]Vote
	// counted windows have been tallied; voters of them, the first being opened, had speech.
	counted, voters, opened int
	tally                   Odds
	language                string
	// ahead says that the first voter's text need not wait.
	ahead bool
}

// NewBallot opens the vote for the windows from a place on, unless the language is known there.
func NewBallot(r *request.Checked, from Place) *Ballot {
	b := &Ballot{request: r, language: from.Language, changed: make(chan struct{}), early: map[int]Vote{}}
	if from.Vote != nil {
		b.counted = -1
		b.Cast(-1, *from.Vote)
	}
	return b
}

// Winner returns the language, or "" while it is open.
func (b *Ballot) Winner() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.language
}

// Cast counts the vote of the window with an index.
func (b *Ballot) Cast(index int, v Vote) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.language != "" {
		return
	}
	b.early[index] = v
	for v, ok := b.early[b.counted]; ok && b.language == ""; v, ok = b.early[b.counted] {
		delete(b.early, b.counted)
		b.count(v)
		b.counted++
	}
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *Ballot) count(v Vote) {
	if v.Counts() {
		if b.voters++; b.voters == 1 {
			b.opened = b.counted
		}
		b.tally = b.tally.add(v.Odds, min(v.Words, fullVote))
	}
	if b.voters == 0 {
		return
	}
	language, share := b.request.Likeliest(b.tally)
	enough := b.voters >= ballotQuorum || b.request.Streaming
	hurried := b.request.Streaming && b.request.Multilingual
	if enough && share >= sureShare || hurried || v.Last || b.voters == ballotLimit || b.counted+1-b.opened == BallotSpan {
		b.language = language
	} else if b.counted == b.opened {
		b.ahead = b.request.Multilingual || v.stands(b.request)
	}
}

// Await returns the source's language, or "" for a window whose text does not depend on it: one that
// comes before any speech, or the first with speech if that is sure of its own.
func (b *Ballot) Await(ctx context.Context, index int) (string, error) {
	for {
		b.mutex.Lock()
		language, changed := b.language, b.changed
		exempt := index < b.counted && (b.voters == 0 || index < b.opened || index == b.opened && b.ahead)
		b.mutex.Unlock()
		switch {
		case exempt:
			return "", nil
		case language != "":
			return language, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}
