package app

import (
	"fmt"
	"strings"
	"testing"
)

func TestMerge(t *testing.T) {
	const base = " One two three."
	for _, test := range []struct {
		theirs, mine, want string
		merged             bool
	}{
		{base, " Mine.", " Mine.", true},
		{" Theirs.", base, " Theirs.", true},
		{" Same.", " Same.", " Same.", true},
		{" Uno two three.", " One two tres. ", " Uno two tres. ", true},
		{" One dos three.", " Uno two three.", " Uno dos three.", true},
		{" One three.", " One two three. Four.", " One three. Four.", true},
		{" One twos three.", " One Two three.", " One Two three.", false},
		{" One and two three.", " One or two three.", " One or two three.", false},
		{"", " One 2 three.", " One 2 three.", false},
	} {
		got, merged := merge(base, test.theirs, test.mine)
		if got != test.want || merged != test.merged {
			t.Errorf("%q and %q give %q, %v", test.theirs, test.mine, got, merged)
		}
	}
}

func editOf(writer string, serial int, was, text string) string {
	return fmt.Sprintf(`[{"writer":%q,"serial":%d,"index":0,"was":%q,"text":%q}]`, writer, serial, was, text)
}

func TestNoWriterLosesAnEdit(t *testing.T) {
	options := optionsFor(t, t.TempDir(), newScripted(true))
	s := start(t, options)
	item := s.upload("talk.wav")
	s.reach(done, 2)
	send := func(edit, want string) {
		t.Helper()
		s.call("PATCH", item+"/segments", edit, 200)
		expect(t, s.call("GET", item+"/export/txt", "", 200), want+" Three.\n")
	}
	send(editOf("a", 2, " One two.", " Un two."), "Un two.")
	send(editOf("a", 3, " One two.", " Uno two."), "Uno two.") // a has not heard that the last is stored
	send(editOf("a", 1, " One two.", " U two."), "Uno two.")   // late
	send(editOf("b", 1, " One two.", " One dos."), "Uno dos.")
	expect(t, len(s.reach(done, 2).Displaced), 0)
	expect(t, strings.Count(s.call("GET", item+"/edits?after=3", "", 200), `"text":" Uno dos."`), 1)
	expect(t, s.call("GET", item+"/edits?after=4", "", 200), "[]\n")
	send(editOf("c", 1, " One two.", " Eins two."), "Eins two.")
	s.stop()

	s = start(t, options)
	kept := s.reach(done, 2).Displaced
	if len(kept) != 1 || kept[0].Text != " Uno dos." {
		t.Fatalf("displaced: %v", kept)
	}
	s.call("DELETE", item+"/displaced/"+kept[0].Key, "", 200)
	expect(t, len(s.reach(done, 2).Displaced), 0)
}

func TestCorrectedTextEndsWithTheLastEdit(t *testing.T) {
	library := t.TempDir()
	s := start(t, optionsFor(t, library, newScripted(true)))
	expect(t, IsLibrary(library), false)
	item := s.upload("talk.wav")
	s.reach(done, 2)
	s.upload("unread.wav")
	s.reach(done, 2)
	for edit, want := range []string{" One, too.", " One, too. Tree."} {
		s.call("PATCH", item+"/segments", fmt.Sprintf(`[{"index":%d,"text":%q}]`, edit, []string{" One, too.", " Tree."}[edit]), 200)
		list, err := ListCorrected(library)
		if check(t, err); len(list) != 1 || list[0].Name != "talk.wav" || list[0].Text != want {
			t.Errorf("after edit %d, the corrected items are %v", edit, list)
		}
	}
	expect(t, IsLibrary(library), true)
}
