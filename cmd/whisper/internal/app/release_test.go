package app

import (
	"os"
	"strings"
	"testing"

	"github.com/whisper/whisper/transcript"
)

// testdata/release-1 was written by the first release, which was killed during its second item.
// It is never made again: every later version must open it as it is.
func TestLibraryOfTheFirstReleaseOpensWhole(t *testing.T) {
	const edited, cutOff = "20261231-050746-v6d3dm", "20261231-050747-dfmrq4"
	library := t.TempDir()
	check(t, os.CopyFS(library, os.DirFS("testdata/release-1")))
	options := optionsFor(t, library, newScripted(true))
	options.Model = ""
	s := start(t, options)

	carriedOn := s.reach(done, 2)
	expect(t, carriedOn.ID, cutOff)
	expect(t, carriedOn.Name, "garden.opus")
	now := s.snapshot()
	expect(t, now.Settings, settings{Version: 1, Model: "tiny", Language: "en"})
	expect(t, len(now.Items), 2)
	first := now.Items[1]
	expect(t, first.Name, "Grüße to Zoë")
	expect(t, first.State, done)
	expect(t, first.Added.Unix(), 1798693666)
	expect(t, first.Info, transcript.Info{Language: "en", Model: "tiny", Duration: 5.4968125})
	expect(t, len(first.Notices), 0)

	item := "items/" + edited
	text := strings.Join(strings.Fields(s.call("GET", item+"/export/txt", "", 200)), " ")
	expect(t, text, "Hello, Zoë, and welcome. This short recording was made to show how speech turns into text.")
	expect(t, strings.Contains(s.call("GET", item+"/segments", "", 200), `{"word":" Zoë,","start":0.268,"end":0.46,`), true)
	expect(t, strings.Contains(s.call("GET", "search?query=zoë,", "", 200), edited), true)
	expect(t, len(s.call("GET", item+"/media", "", 200)), 8281)
	expect(t, len(s.call("GET", item+"/peaks", "", 200)), 550)
}
