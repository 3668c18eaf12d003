package parakeet

import (
	"fmt"
	"slices"

	"github.com/whisper/whisper/backend"
)

// Whole returns the search of all of an encoded window.
func (b *Batch) Whole(window int) backend.Search {
	return backend.Search{Window: window, To: b.lengths[window]}
}

// Search returns each search's tokens. A window may be searched any number of times.
func (b *Batch) Search(searches []backend.Search) ([][]backend.Token, error) {
	for _, search := range searches {
		if err := b.check(search); err != nil {
			return nil, err
		}
	}
	var all [][]backend.Token
	for together := range slices.Chunk(searches, b.options.Windows) {
		tokens, err := b.searcher.Run(together)
		if err != nil {
			return nil, err
		}
		all = append(all, tokens...)
	}
	return all, nil
}

// Rate returns the lattice of a search's given tokens from begin on, as backend.Searcher describes it.
func (b *Batch) Rate(search backend.Search, begin int) ([][]backend.Rating, error) {
	if err := b.check(search); err != nil {
		return nil, err
	}
	return b.searcher.Rate(search, begin)
}

// check keeps a device from reading outside a window.
func (b *Batch) check(s backend.Search) error {
	if s.From < 0 || s.From > s.To || s.To > b.lengths[s.Window] {
		return fmt.Errorf("frames %d to %d are not in a window of %d", s.From, s.To, b.lengths[s.Window])
	}
	if len(s.Given) > backend.MaxGiven {
		return fmt.Errorf("a search is given %d tokens, and the limit is %d", len(s.Given), backend.MaxGiven)
	}
	return nil
}
