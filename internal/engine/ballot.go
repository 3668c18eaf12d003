package engine

import (
	"context"
	"sync"
)

// The vote on a source's language.
const (
	// ballotQuorum windows with speech settle it if they agree, and ballotLimit in any case.
	ballotQuorum, ballotLimit = 3, 5
	// ballotSpan is the most windows that are waited for, from the first with speech.
	ballotSpan = 10
	// sureShare is the share of the weight that counts as agreement.
	sureShare = 0.9
	// fullVote is the number of words that gives a window its whole weight.
	fullVote = 20
)

// vote is what one window says of the language.
type vote struct {
	odds languageOdds
	// words is how many it kept. A window without any abstains.
	words int
	// last says that no votes follow.
	last bool
}

// ballot settles a source's language from its first windows with speech. It counts votes
// in the order of the windows, so the result does not depend on when they come.
type ballot struct {
	job *job

	mutex   sync.Mutex
	changed chan struct{}
	early   map[int]vote
	// counted windows have been tallied; voters of them, the first being opened, had speech.
	counted, voters, opened int
	tally                   languageOdds
	language                string
}

func newBallot(j *job) *ballot {
	return &ballot{job: j, language: j.from.Language, changed: make(chan struct{}), early: map[int]vote{}}
}

// winner returns the language, or "" while it is open.
func (b *ballot) winner() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.language
}

func (b *ballot) cast(index int, v vote) {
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

func (b *ballot) count(v vote) {
	if v.words > 0 && v.odds != nil {
		if b.voters++; b.voters == 1 {
			b.opened = b.counted
		}
		b.tally = b.tally.add(v.odds, min(v.words, fullVote))
	}
	if b.voters == 0 {
		return
	}
	language, share := b.job.likeliest(b.tally)
	enough := b.voters >= ballotQuorum || b.job.Streaming
	hurried := b.job.Streaming && b.job.Multilingual
	if enough && share >= sureShare || hurried || v.last || b.voters == ballotLimit || b.counted+1-b.opened == ballotSpan {
		b.language = language
	}
}

// await returns the source's language, or "" for a window that comes before any speech.
func (b *ballot) await(ctx context.Context, index int) (string, error) {
	for {
		b.mutex.Lock()
		language, changed := b.language, b.changed
		beforeSpeech := index < b.counted && (b.voters == 0 || index < b.opened)
		b.mutex.Unlock()
		switch {
		case beforeSpeech:
			return "", nil
		case language != "":
			return language, nil
		}
		if _, err := receive(ctx, changed); err != nil {
			return "", err
		}
	}
}
