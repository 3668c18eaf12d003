package join_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
	"github.com/whisper/whisper/transcript"
)

func TestRetryReplacesWhatWasDiscarded(t *testing.T) {
	kept, apart := transcript.Segment{Start: 4, End: 7}, transcript.Segment{Start: 7, End: 8, Discarded: judge.NoSpeech}
	first := join.Draft{Segments: []transcript.Segment{{Start: 6, End: 6.5, Discarded: judge.NoSpeech}, apart}}
	got := first.With([]join.Draft{{Segments: []transcript.Segment{kept}}}).Segments
	if want := []transcript.Segment{kept, apart}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSegmentsLieOnTheCallersTimeline(t *testing.T) {
	words := []align.Word{{Word: transcript.Word{Text: " a"}, Tokens: []int32{1}, First: 5, Past: 10}, {Word: transcript.Word{Text: " b"}, Tokens: []int32{2, 3}, First: 10, Past: 50}}
	verdict := judge.Verdict{Phrases: []judge.Phrase{{Words: words, Doubtful: judge.Faint}}}
	s := join.Stretch{Segments: join.Segments(cut.Piece{Start: 32000}, verdict, transcript.Segment{Language: "de"})}
	s.Finish(scripted.Check(t, request.Request{Offset: 100}))
	want := transcript.Segment{Seek: 10200, Start: 102.1, End: 103, Text: " a b", Tokens: []int{1, 2, 3}, Language: "de", Doubtful: judge.Faint}
	if !reflect.DeepEqual(s.Segments, []transcript.Segment{want}) {
		t.Errorf("got %+v, want %+v", s.Segments, want)
	}
}

func TestTheBallotCountsInTheWindowsOrder(t *testing.T) {
	english, german := join.Vote{Odds: join.Odds{1, 0, 0}, Words: 20}, join.Vote{Odds: join.Odds{0, 0, 1}, Words: 20}
	for want, votes := range map[string][]join.Vote{
		"en": {{}, english, english, english, german, german, german, german},
		"de": {{}, english, german, german, german, german, english, english},
	} {
		ballot := join.NewBallot(scripted.Check(t, request.Request{}), join.Place{})
		for index, vote := range slices.Backward(votes) {
			if winner := ballot.Winner(); winner != "" {
				t.Fatalf("%s won before the first window had voted", winner)
			}
			ballot.Cast(index, vote)
		}
		before, _ := ballot.Await(t.Context(), 0)
		if got, err := ballot.Await(t.Context(), 1); got != want || before != "" || err != nil {
			t.Errorf("got %q and %v, and %q before any speech; want %q", got, err, before, want)
		}
	}
}

func TestOnlyASureFirstWindowGoesBeforeTheVote(t *testing.T) {
	r := scripted.Check(t, request.Request{})
	vote := func(language string, share float32) join.Vote {
		odds := make(join.Odds, r.Tokenizer.Special().Languages)
		for i := range odds {
			if odds[i] = (1 - share) / float32(len(odds)-1); r.Tokenizer.Language(i) == language {
				odds[i] = share
			}
		}
		return join.Vote{Odds: odds, Language: language, Words: 20}
	}
	mixed := vote("en", 1)
	mixed.Language = "mixed"
	for name, c := range map[string]struct {
		vote join.Vote
		want string
	}{
		"sure": {vote("en", 0.92), ""}, "unsure": {vote("en", 0.8), "sv"}, "decoded in several": {mixed, "sv"},
		"sure, with kin": {vote("no", 0.92), "sv"}, "certain, with kin": {vote("no", 0.99), ""},
	} {
		ballot := join.NewBallot(r, join.Place{})
		for index, v := range append([]join.Vote{{}, c.vote}, slices.Repeat([]join.Vote{vote("sv", 1)}, 4)...) {
			ballot.Cast(index, v)
		}
		first, _ := ballot.Await(t.Context(), 1)
		if second, _ := ballot.Await(t.Context(), 2); first != c.want || second != "sv" {
			t.Errorf("%s: the first two windows get %q and %q", name, first, second)
		}
	}
}

func TestAVoteFromBeforeAPlaceCounts(t *testing.T) {
	english := join.Vote{Odds: join.Odds{1, 0, 0}, Language: "en", Words: 20}
	ballot := join.NewBallot(scripted.Check(t, request.Request{}), join.Place{Vote: &english})
	ballot.Cast(0, english)
	ballot.Cast(1, english)
	if got, _ := ballot.Await(t.Context(), 0); got != "en" {
		t.Errorf("three votes gave %q", got)
	}
}
