package app

import (
	"iter"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A hit is an item whose name or text holds what was searched for, with the first place in its text.
type hit struct {
	ID     string `json:"id"`
	Count  int    `json:"count"`
	Before string `json:"before"`
	Match  string `json:"match"`
	After  string `json:"after"`
}

func (a *App) search(w http.ResponseWriter, r *http.Request) error {
	query := strings.TrimSpace(fold(r.FormValue("query")).folded)
	if query == "" {
		return reply(w, []hit{})
	}
	a.mutex.Lock()
	views := map[*item]view{}
	for _, it := range a.items {
		views[it] = it.view
	}
	a.mutex.Unlock()
	hits := []hit{}
	for it, view := range views {
		if err := r.Context().Err(); err != nil {
			return err
		}
		var text searchable
		if view.State == done {
			// One damaged transcript must not end the search. Opening it shows the error.
			text, _ = a.texts.searchable(it)
		}
		if found := text.find(query); found.Count > 0 || strings.Contains(fold(view.Name).folded, query) {
			found.ID = it.ID
			hits = append(hits, found)
		}
	}
	return reply(w, hits)
}

// searchable is a text, and the same without case, accents, kinds of quotation mark or runs of space.
type searchable struct{ text, folded string }

func fold(text string) searchable {
	var folded strings.Builder
	for _, piece := range foldedPieces(text) {
		folded.WriteString(piece)
	}
	return searchable{text, folded.String()}
}

var plainMarks = strings.NewReplacer("’", "'", "‘", "'", "ʼ", "'", "“", `"`, "”", `"`, "„", `"`, "‐", "-", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "œ", "oe", "æ", "ae")

// foldedPieces yields where each character of a text starts, and what it folds to.
func foldedPieces(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		spaced, caseless := false, cases.Fold()
		for at, r := range text {
			var piece string
			switch space := unicode.IsSpace(r); {
			case space && spaced:
			case space:
				piece = " "
			case r < utf8.RuneSelf:
				piece = string(unicode.ToLower(r))
			default:
				piece = plainMarks.Replace(strings.Map(dropAccent, caseless.String(norm.NFKD.String(string(r)))))
			}
			if spaced = unicode.IsSpace(r); !yield(at, piece) {
				return
			}
		}
	}
}

// dropAccent drops the marks that writers often leave out. In other scripts a mark makes another letter.
func dropAccent(r rune) rune {
	const pastArabic = 0x0700
	if r < pastArabic && unicode.Is(unicode.Mn, r) {
		return -1
	}
	return r
}

// find returns the first place of a folded query, and counts them all.
func (s searchable) find(query string) hit {
	first := strings.Index(s.folded, query)
	if first < 0 {
		return hit{}
	}
	const before, after = 30, 50 // bytes
	text, from, to, length := s.text, 0, len(s.text), 0
	for at, piece := range foldedPieces(text) {
		if length <= first {
			from = at
		}
		if length >= first+len(query) && piece != "" {
			to = at
			break
		}
		length += len(piece)
	}
	found := hit{Count: strings.Count(s.folded, query), Before: text[:from], Match: text[from:to], After: text[to:]}
	if len(found.Before) > before {
		found.Before = "…" + strings.ToValidUTF8(text[from-before:from], "")
	}
	if len(found.After) > after {
		found.After = strings.ToValidUTF8(text[to:to+after], "") + "…"
	}
	return found
}
