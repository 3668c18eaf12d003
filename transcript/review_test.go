package transcript

import (
	"fmt"
	"strings"
	"testing"
)

func withDoubts() *Transcript {
	return &Transcript{
		Segments: []Segment{
			{Start: 0, End: 2, Text: " We land."},
			{Start: 9, End: 10, Text: " At [six].", Doubtful: "faint"},
			{Start: 10.5, End: 12, Text: " Or so.", Doubtful: "=unlikely", Speaker: "Ben"},
		},
		Discarded: []Segment{{Start: 2.5, End: 8.2, Discarded: "a voice without words"}, {Start: 20, End: 21, Text: " Thanks!", Discarded: "no speech"}},
	}
}

func TestDoubtsAreMarkedInTheirPlaces(t *testing.T) {
	expect(t, write(t, withDoubts(), MD, Options{}),
		"We land. [a voice without words, 00:00:02 to 00:00:09] [doubtful: At \\[six\\].]\n\n**Ben:** [doubtful: Or so.]\n")
	expect(t, write(t, withDoubts(), CSV, Options{}), "start,end,text,speaker,doubtful\n0,2000,We land.,,\n"+
		"2500,8200,,,a voice without words\n9000,10000,At [six].,,faint\n10500,12000,Or so.,Ben,'=unlikely\n")
	expect(t, write(t, withDoubts(), TXT, Options{}), "We land.\n\nAt [six].\n\nBen: Or so.\n")
}

func TestEveryFormatGivesOneReview(t *testing.T) {
	for _, format := range Formats() {
		var reviews []Review
		options := Options{Offset: 1, OnReview: func(review Review) { reviews = append(reviews, review) }}
		write(t, withDoubts(), format, options)
		write(t, &Transcript{Discarded: withDoubts().Discarded[1:]}, format, options)
		expect(t, fmt.Sprint(reviews), "[{[{10 13}] [{3.5 9.2}]}]")
	}
}

func TestACorrectionAcrossSegmentsKeepsTheDoubt(t *testing.T) {
	transcript := of(Segment{End: 1, Text: " Oka"}, Segment{Start: 1, End: 2, Text: " for", Doubtful: "faint"})
	expect(t, write(t, transcript, MD, Options{Replacements: []Replacement{{"Oka for", "Okafor"}}}), "[doubtful: Okafor]\n")
}

func TestALateSpeakerHasAColumn(t *testing.T) {
	expect(t, write(t, withDoubts(), TSV, Options{}),
		"start\tend\ttext\tspeaker\n0\t2000\tWe land.\t\n9000\t10000\tAt [six].\t\n10500\t12000\tOr so.\tBen\n")
}

func TestAHeaderRowIsNoRule(t *testing.T) {
	for file, want := range map[string]string{
		"from\tto\nJon\tJohn":                     "[{Jon John}] <nil>",
		"# names\nWrong word\tCorrect word\n":     "[] <nil>",
		"Jon\tJohn\nfrom\tto":                     "[{Jon John} {from to}] <nil>",
		"sep=\t\num\t\nJon\tJohn":                 "[{um } {Jon John}] <nil>",
		"wrong\tright\num\t\n\t\nJon\tJohn":       "[{um } {Jon John}] <nil>",
		"Our fixes\t\n\t\nJon\tJohn":              `[] line 1: "Our fixes" looks like a title`,
		"Fixes\t\nMay\t\nwrong\tright\nJon\tJohn": `[] line 1: "Fixes" looks like a title`,
		"right\twrong\nJohn\tJon":                 `[] line 1: "right\twrong" heads the columns the other way round`,
		`"old" => "new"`:                          "[{old new}] <nil>",
		"wrong => right\nJon => John":             `[] line 1: "wrong => right" looks like a heading`,
	} {
		if got := fmt.Sprint(ReadReplacements(strings.NewReader(file))); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", file, got, want)
		}
	}
}
