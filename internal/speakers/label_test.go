package speakers

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// hours makes a talk in which each person starts later than the one before, and the last says little.
func hours(count float64) *crowd {
	const people = 8
	c := newCrowd(people)
	for i, phrases := 0, int(count*1200); i < phrases; i++ {
		c.say(1+c.IntN(min(1+i*2*people/phrases, people-1)), 0.4+3.2*c.Float64())
		for ; i%(phrases/2) > phrases/2-4 && i > phrases/2; i++ {
			c.say(people, 3)
		}
	}
	return c
}

func TestAVoiceKeepsItsLabelOverHours(t *testing.T) {
	c, wrong := hours(3), 0
	for i, name := range c.label(Options{}) {
		if name != fmt.Sprint("Speaker ", c.lines[i].person) {
			if wrong++; c.lines[i].end-c.lines[i].start > 1 {
				t.Fatalf("%v is given to %s", c.lines[i], name)
			}
		}
	}
	if wrong > len(c.lines)/1000 {
		t.Errorf("%d of %d short lines are wrong", wrong, len(c.lines))
	}
}

func BenchmarkLabel(b *testing.B) {
	for _, count := range []float64{1, 10} {
		b.Run(fmt.Sprint(count, "h"), func(b *testing.B) {
			for c := hours(count); b.Loop(); {
				c.label(Options{})
			}
		})
	}
}

func TestCountsAndNames(t *testing.T) {
	c := newCrowd(5)
	c.voices[3] = c.blend(c.voices[2], 0.8) // too like another to be told apart unasked
	c.voices[4] = c.blend(c.voices[1], 0.4)
	for range 12 {
		for person := 1; person <= 4; person++ {
			c.say(person, 3)
		}
	}
	dora, stranger := c.know("Dora", 4), c.know("Eve", 5)
	for _, test := range []struct {
		Options
		want string
	}{
		{Options{}, "1 2 2 3"},
		{Options{Count: 4}, "1 2 3 4"},
		{Options{Count: 2}, "1 2 2 1"},
		{Options{Count: 1}, "1 1 1 1"},
		{Options{Names: []string{"Anna"}}, "Anna 2 2 3"},
		{Options{Names: []string{"Speaker 2"}}, "2 3 3 4"},
		{Options{Known: []Known{stranger, dora, dora}, Names: []string{"Eve", "Anna", "Ben"}}, "Anna Ben Ben Dora"},
		{Options{Known: []Known{dora, c.know("Anna", 1)}, Count: 3}, "Anna 1 1 Dora"},
	} {
		got := strings.Fields(strings.ReplaceAll(strings.Join(c.label(test.Options), " "), "Speaker ", ""))
		if !slices.Equal(got, slices.Repeat(strings.Fields(test.want), 12)) {
			t.Errorf("count %d, names %q and %d known: got %v, want %s", test.Count, test.Names, len(test.Known), got, test.want)
		}
	}
}

func TestAlikePrintsAreTwoVoicesInANarrowBand(t *testing.T) {
	for fall, want := range map[float32]string{0: "Speaker 1", 12: "Speaker 2"} {
		c := newCrowd(2)
		c.voices[2] = c.blend(c.voices[1], 0.75)
		for i := range 40 {
			c.say(1+i%2, 3)
		}
		for _, ph := range c.heard.phrases {
			copy(ph.spectrum[17:], []float32{-fall, -fall, -fall})
		}
		if got := c.label(Options{}); !slices.Equal(got, slices.Repeat([]string{"Speaker 1", want}, 20)) {
			t.Errorf("with a spectrum that falls by %v, the second voice is not always %s: %v", fall, want, got)
		}
	}
}

func TestASoundWithoutWordsIsNoSpeaker(t *testing.T) {
	c := newCrowd(2)
	for i := range 10 {
		c.say(1+i%2, 3)
	}
	spoken := slices.DeleteFunc(slices.Clone(c.lines), func(l line) bool { return l.person == 2 })
	segments := wordsOf(append(spoken, c.lines[1])...)
	segments[len(spoken)].Discarded = "no speech"
	if turns := c.heard.Label(segments, Options{}); !sameTurns(turns, spoken) {
		t.Errorf("turns are %v, want %v", turns, spoken)
	}
	if turns := c.heard.Label(nil, Options{}); len(turns) > 0 {
		t.Errorf("without any word, turns are %v", turns)
	}
	if name := segments[len(spoken)].Words[0].Speaker; name != "" {
		t.Errorf("a discarded word is given to %s", name)
	}
}

func TestLikeliestWeighsScoresAgainstContinuity(t *testing.T) {
	scores := [][]float64{{3, 0, 0}, {0, 1, 0.5}, {3, 0, 0}}
	for same, want := range map[float64][]int{0: {0, 1, 0}, 0.6: {0, 0, 0}, -9: {0, 1, 0}} {
		got := likeliest(3, 3, func(item int, dst []float64) float64 { copy(dst, scores[item]); return same })
		if !slices.Equal(got, want) {
			t.Errorf("with %v for staying: %v, want %v", same, got, want)
		}
	}
	if got := likeliest(2, 2, func(_ int, dst []float64) float64 { copy(dst, []float64{1, 0}); return -2 }); got[0] == got[1] {
		t.Errorf("a change that is worth more than it costs is not made: %v", got)
	}
}
