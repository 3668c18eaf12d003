package job

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whisper/whisper/transcript"
)

func translate(t *testing.T, spec Spec) (Progress, *recorder) {
	t.Helper()
	job, observer := newJob(new(fakeModel))
	job.Request.Translate, spec.Translate = true, true
	return mustRun(t, job, spec), observer
}

func TestATranslationGoesBesideItsOriginal(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1, 2, 0, 0, 3)})
	needStamps(t, "in/a.wav")
	spec := Spec{Inputs: []string{"in"}, OutputDir: "out", Formats: []transcript.Format{transcript.SRT}}
	runFake(t, spec)
	const edited = "1 00:00:00,100 --> 00:00:01,900 eins zwei 2 00:00:04,050 --> 00:00:05,200 drei"
	writeFile(t, "out/a.srt", "1\r\n00:00:00,100 --> 00:00:01,900\r\neins zwei\r\n\r\n2\r\n00:00:04,050 --> 00:00:05,200\r\ndrei\r\n")
	for _, done := range []int{1, 0} {
		progress, _ := translate(t, spec)
		expect(t, "translated", progress.Done, done)
		expect(t, "outputs", outputs(t), "a.en.srt: "+strings.NewReplacer("eins", "1", "zwei", "2", "drei", "3").Replace(edited)+"; a.srt: "+edited)
	}
	expect(t, "the original is skipped", runFake(t, spec).Skipped, 1)

	writeFile(t, "in/a.wav", say(4))
	_, observer := translate(t, spec)
	expect(t, "a notice of stale cues", strings.Contains(observer.notices[0], "another recording"), true)
}

func TestATranslationKeepsThePlainNameUntilItsOriginalComes(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1)})
	needStamps(t, "in/a.wav")
	for _, done := range []int{1, 0} {
		progress, _ := translate(t, toOut)
		expect(t, "translated", progress.Done, done)
		expect(t, "outputs", outputs(t), "a.txt: 1")
	}
	expect(t, "it does not pass for the original", runFake(t, toOut).Done, 1)
	expect(t, "outputs", outputs(t), "a.en.txt: 1; a.txt: 1")
	progress, _ := translate(t, toOut)
	expect(t, "under its new name it is skipped", progress.Skipped, 1)
}

func TestATranslationThatMovesReplacesNothing(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1)})
	needStamps(t, "in/a.wav")
	translate(t, toOut)
	writeFile(t, "out/a.txt", "edited")
	writeFile(t, "out/a.en.txt", "mine")
	runFake(t, toOut)
	expect(t, "outputs", outputs(t), "a.en.txt: mine; a.old-1.txt: edited; a.txt: 1")
}

func TestHighlightedCopiesAreOneCue(t *testing.T) {
	inFolder(t, map[string]string{
		"a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n<u>a</u> b\n\n00:02.000 --> 00:03.500\na <u>b</u>\n\n00:03.500 --> 00:05.000\n<u>c</u>\n",
	})
	cues, err := readCues("a.vtt")
	check(t, err)
	expect(t, "cues", fmt.Sprint(cues), "[{1 3.5} {3.5 5}]")
}
