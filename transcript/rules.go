package transcript

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ReadReplacements reads a file of lines "wrong => right", or a spreadsheet's two columns with a
// tab between them. Nothing on the right deletes the words. Blank lines and lines that start
// with # are skipped, and so is a spreadsheet's header row, such as "From" and "To".
func ReadReplacements(r io.Reader) ([]Replacement, error) {
	text, err := ReadText(r)
	if err != nil {
		return nil, err
	}
	var list []Replacement
	// titled is the first line of the rows so far if each has only its first cell, as a sheet's title does.
	seen, headed, titled := map[string]string{}, false, 0
	for index, line := range strings.Split(norm.NFC.String(invisible.Replace(text)), "\n") {
		cells := splitCells(line)
		whole := strings.TrimSpace(strings.Join(cells, ""))
		if whole == "" && len(cells) > 1 && titled > 0 && len(list) == 1 {
			return nil, titleError(titled, list[0].From)
		}
		if whole == "" || whole[0] == '#' || index == 0 && separatorLine.MatchString(line) {
			continue
		}
		rule, err := parseRule(cells)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w, found %q", index+1, err, line)
		}
		switch inCells := !strings.Contains(line, "=>"); {
		case headed || !inCells || len(list) > 0 && titled == 0:
			titled = 0
		case rule.To == "":
			titled = cmp.Or(titled, index+1)
		case !isHeading(rule) && isHeading(Replacement{rule.To, rule.From}):
			return nil, fmt.Errorf("line %d: %q heads the columns the other way round: put the wrong words first", index+1, line)
		case isHeading(rule) && titled > 0:
			return nil, titleError(titled, list[0].From)
		default:
			titled = 0
		}
		if len(list) == 0 && !headed && isHeading(rule) {
			if headed = true; !strings.Contains(line, "=>") {
				continue
			}
			if !strings.ContainsAny(line, `"“`) {
				return nil, fmt.Errorf("line %d: %q looks like a heading: put # before it, or quotes around both sides if it is a rule", index+1, line)
			}
		}
		if earlier, ok := seen[rule.From]; ok && earlier != rule.To {
			return nil, fmt.Errorf("line %d: %q is already replaced by %q: the wrong words go first, and once", index+1, rule.From, earlier)
		}
		seen[rule.From] = rule.To
		list = append(list, rule)
	}
	return list, nil
}

func titleError(line int, text string) error {
	return fmt.Errorf("line %d: %.40q looks like a title: put # before it, or => after it to delete those words", line, text)
}

// separatorLine opens a table to tell Excel what parts its cells.
var separatorLine = regexp.MustCompile(`^"?sep=.?"?\s*$`)

// The names that people give to the two columns. As a rule, "from" and "to" would change a great many sentences.
var (
	leftHeading = regexp.MustCompile(`(?i)^(wrong|incorrect|bad|error|mistake|typo|heard|misheard|from|old|before|find|search|replace|` +
		`source|original|input|pattern|word|term|falsch|alt|von|suchen|faux|erreur|avant|de|incorrecto|buscar|antes)( \w+)?:?$`)
	rightHeading = regexp.MustCompile(`(?i)^(right|correct|corrected|correction|good|fix|fixed|meant|should|to|new|after|replace|replacement|with|` +
		`target|output|richtig|neu|nach|ersetzen|juste|après|à|a|correcto|reemplazar|después)( \w+)?:?$`)
)

func isHeading(rule Replacement) bool {
	return leftHeading.MatchString(rule.From) && rightHeading.MatchString(rule.To)
}

// invisible drops what comes along unseen when text is pasted, or files are joined: the soft
// hyphen, the zero-width space, the word joiner, the byte order mark and the marks of direction.
var invisible = strings.NewReplacer("\u00ad", "", "\u200b", "", "\u2060", "", "\ufeff", "", "\u200e", "", "\u200f", "")

// splitCells parts a line at its tabs, and takes off the quotes that a spreadsheet puts around
// a cell. Quotes that no spreadsheet would have written are text.
func splitCells(line string) []string {
	reader := csv.NewReader(strings.NewReader(strings.Trim(line, " ")))
	reader.Comma = '\t'
	if cells, err := reader.Read(); err == nil {
		return cells
	}
	return strings.Split(line, "\t")
}

func parseRule(cells []string) (Replacement, error) {
	sides := strings.Split(strings.Join(cells, " "), "=>")
	if len(sides) == 1 {
		sides = slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return strings.TrimSpace(cell) == "" })
		if len(sides) == 1 && len(cells) > 1 && sides[0] == cells[0] { // the second cell is empty
			sides = append(sides, "")
		}
	}
	if len(sides) == 2 {
		from, to := unquote(strings.TrimSpace(sides[0]), strings.TrimSpace(sides[1]))
		if strings.ContainsAny(sides[0], "\u00a0\u202f") { // pasted in, and not meant to hold words together
			to = strings.Join(strings.Fields(to), " ")
		}
		if from = strings.Join(strings.Fields(oneLine(from)), " "); from != "" {
			return Replacement{from, oneLine(to)}, nil
		}
	}
	return Replacement{}, errors.New(`want "wrong => right", or a tab in place of the arrow`)
}

// unquote takes the quotes off a rule that has them around both sides. Around one, they are the correction.
func unquote(from, to string) (string, string) {
	for _, quotes := range [][2]string{{`"`, `"`}, {"“", "”"}} {
		inside := func(side string) (string, bool) {
			side, opened := strings.CutPrefix(side, quotes[0])
			side, closed := strings.CutSuffix(side, quotes[1])
			return side, opened && closed
		}
		bareFrom, fromQuoted := inside(from)
		if bareTo, toQuoted := inside(to); fromQuoted && (toQuoted || to == "") {
			return bareFrom, bareTo
		}
	}
	return from, to
}
