package transcript

import (
	"fmt"
	"strings"
	"testing"
)

// corrected applies a file of rules to segments, which a | parts.
func corrected(t *testing.T, file, text string) *Transcript {
	t.Helper()
	rules, err := ReadReplacements(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	var segments []Segment
	for i, part := range strings.Split(text, "|") {
		segments = append(segments, counted(part, float64(100*i)))
	}
	return read(t, write(t, of(segments...), JSON, Options{Replacements: rules}))
}

func TestRulesMatchHoweverTheyWereTyped(t *testing.T) {
	for _, file := range []string{
		"O'Neil, well-read => X", "O’Neil, well-read => X", "O´Neil, well\u2011read => X",
		"O'Neil,\u00a0well-read\u00a0=>\u00a0X\u00a0", "\u00a0O'Neil,\u202fwell-read\u200b => X", "#\n\ufeffO'Neil, well-read => X",
		"\x1b[1;32mO'Neil, well-read => X\x1b[0m",
		"\"O'Neil, well-read\"\tX", "\"O'Neil, well-read\"\t\"X\"\t\t", "\"O'Neil, well-read\"\t=>\tX",
		"\"# names, places\"\n\"\"\t\"\"\n\"O'Neil, well-read => X\"", `"O'Neil, well-read" => "X"`, "“O’Neil, well-read” => “X”",
	} {
		for _, text := range []string{" So O'Neil, well-read.", " So O’Neil,\u00a0well-read.", " So O’Neil,| well-read."} {
			if got := corrected(t, file, text).Text(); got != " So X." {
				t.Errorf("%q made %q of %q", file, got, text)
			}
		}
	}
	for file, want := range map[string]string{
		"a\t\"the \"\"A\"\"\"":     ` the "A" “b” c`,
		`a => "a"`:                 ` "a" “b” c`,
		`"b" => b`:                 ` a b c`,
		"“ => «\n” => »":           ` a «b» c`,
		"a => 5\u00a0km":           " 5\u00a0km “b” c",
		"a\u00a0=>\u00a05\u00a0km": " 5 km “b” c",
		"c\t":                      ` a “b”`,
	} {
		expect(t, corrected(t, file, " a “b” c").Text(), want)
	}
}

func TestRulesMatchAccentsInEitherForm(t *testing.T) {
	got := corrected(t, "\u00e9t\u00e9 => 1\n\u095b\u0930\u093e => 2\ncafe => 3\n하 => 4", " e\u0301te\u0301 \u095b\u0930\u093e caf\u00e9 cafe\u0301 한 하")
	expect(t, got.Text(), " 1 2 caf\u00e9 cafe\u0301 한 4")
}

func TestADeletionTakesItsPunctuationAlong(t *testing.T) {
	for text, want := range map[string]string{
		" your, uh, do":             " your, do",
		" your, uh, uh, do":         " your, do",
		" your uh do":               " your do",
		" your, uh do":              " your, do",
		" if it rains uh, stay":     " if it rains, stay",
		" Uh, so we left.":          " So we left.",
		" Uh, uh, iPhones sell.":    " iPhones sell.",
		" Yes. Uh, we did. Uh. No.": " Yes. We did. No.",
		" Uh... well":               " Well",
		" I think, uh. Yes, uh?":    " I think. Yes?",
		` He said, "Uh, no."`:       ` He said, "No."`,
		` He said, "no, uh."`:       ` He said, "no."`,
		" so (uh) we, \"uh\", go":   " so we, go",
		" Sí, ¿uh? Claro.":          " Sí, Claro.",
		" I -- uh -- left":          " I -- left",
		" uh-huh, nuh-uh":           " uh-huh, nuh-uh",
		" Uh,| so we left":          " So we left",
		" your,| uh, do":            " your, do",
		" Uh, cube control works":   " Kubectl works",
		"那个，嗯，我们":                   "那个，我们",
		" Uh.":                      "",
	} {
		expect(t, corrected(t, "uh =>\nUh =>\n嗯 =>\ncube control => kubectl", text).Text(), want)
	}
	expect(t, timesOf(corrected(t, "Uh =>\nuh =>", " Uh, so we, uh.").Segments...), " So@2-3 we.@4-5;")
}

func TestOnReplaceHearsOfEachMatch(t *testing.T) {
	var matched []Replacement
	write(t, of(counted(" a b", 0), counted(" c a", 4)), TXT, Options{
		Replacements: []Replacement{{"a", ""}, {"b c", "x"}, {"c", "y"}, {"d", "z"}},
		OnReplace:    func(rule Replacement) { matched = append(matched, rule) },
	})
	expect(t, fmt.Sprint(matched), "[{a } {b c x} {a }]")
}
