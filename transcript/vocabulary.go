package transcript

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The limits on a vocabulary: its terms, and the characters of each.
const (
	maxTerms      = 1000
	maxTermLength = 100
)

// ReadVocabulary reads names and terms, one a line, as they are typed or as a spreadsheet saves a column.
// Blank lines and those that start with "# " are skipped, and so is an item's bullet or number. The list is as CleanVocabulary leaves it.
func ReadVocabulary(r io.Reader) ([]string, error) {
	text, err := ReadText(r)
	if err != nil {
		return nil, err
	}
	var list []string
	number, first := 0, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(invisible.Replace(line)); line == "#" || strings.HasPrefix(line, "# ") || number == 1 && separatorLine.MatchString(line) {
			continue
		}
		term, err := onlyCell(bullet.ReplaceAllString(line, ""))
		if err == nil && term == "" && line != "" && len(list) == 1 && number == first+1 {
			return nil, fmt.Errorf("line %d: %.40q looks like a title: put \"# \" before it, or delete the empty row after it", first, list[0])
		}
		if len(list) == 0 {
			first = number
		}
		if err == nil {
			list, err = appendTerm(list, term)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return list, nil
}

// bullet opens an item of a list that was typed or pasted.
var bullet = regexp.MustCompile(`^([-*•–·]|\d{1,4}[.)])\s+`)

// cellBreak parts cells, or terms typed on one line. A comma between digits does not.
var cellBreak = regexp.MustCompile(`[\t;，；、]|\D,|,\D`)

// onlyCell returns the one cell of a row that is not empty.
func onlyCell(row string) (string, error) {
	row = strings.Trim(row, ",;，；、\t ")
	if strings.HasPrefix(row, `"`) {
		if cells, err := csv.NewReader(strings.NewReader(row)).Read(); err == nil && len(cells) == 1 {
			return cells[0], nil
		}
		if strings.Count(row, `"`)%2 == 1 {
			return "", fmt.Errorf("%.40q opens a quote that its line does not close: give each term one line", row)
		}
	}
	if cellBreak.MatchString(row) {
		return "", fmt.Errorf("%.40q looks like several terms or columns: give each term a line, or put one that has a comma in double quotes", row)
	}
	return row, nil
}

// CleanVocabulary returns terms with single spaces, and without blank and repeated ones. It refuses
// more than 1,000, one of more than 100 characters, and one without a letter or a digit.
func CleanVocabulary(terms []string) (list []string, err error) {
	for _, term := range terms {
		if list, err = appendTerm(list, term); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func appendTerm(list []string, term string) ([]string, error) {
	if !utf8.ValidString(term) {
		return nil, errors.New("a term is not UTF-8 text")
	}
	term = strings.Join(strings.Fields(oneLine(norm.NFC.String(invisible.Replace(term)))), " ")
	switch {
	case term == "" || slices.Contains(list, term):
		return list, nil
	case utf8.RuneCountInString(term) > maxTermLength:
		return nil, fmt.Errorf("the term that starts with %.40q is longer than the limit of %d characters", term, maxTermLength)
	case !strings.ContainsFunc(term, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }):
		return nil, fmt.Errorf("the term %q has no letter or digit", term)
	case len(list) == maxTerms:
		return nil, fmt.Errorf("there are more terms than the limit of %d", maxTerms)
	}
	return append(list, term), nil
}
