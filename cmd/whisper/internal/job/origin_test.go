package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/transcript"
)

func date(t *testing.T, path string, fromNow time.Duration) {
	t.Helper()
	check(t, os.Chtimes(path, time.Time{}, time.Now().Add(fromNow)))
}

func runFake(t *testing.T, spec Spec) Progress {
	t.Helper()
	job, _ := newJob(new(fakeModel))
	return mustRun(t, job, spec)
}

func needStamps(t *testing.T, path string) {
	t.Helper()
	if err := writeAttribute(path, []byte("?")); err != nil {
		testenv.Skip(t, "the file system keeps no stamps: %v", err)
	}
}

func TestAnOutputOlderThanItsRecordingIsMadeAgain(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1), "out/a.txt": "edited", "out/a.old-1.txt": "first"})
	date(t, "out/a.txt", -time.Hour)
	job, observer := newJob(new(fakeModel))
	expect(t, "done", mustRun(t, job, toOut).Done, 1)
	expect(t, "notice", fmt.Sprint(observer.notices), "[in/a.wav: the earlier out/a.txt is kept as out/a.old-2.txt]")
	expect(t, "skipped the next time", runFake(t, toOut).Skipped, 1)
	date(t, "out/a.txt", -time.Hour)
	expect(t, "done with the same text", runFake(t, toOut).Done, 1)
	expect(t, "outputs", outputs(t), "a.old-1.txt: first; a.old-2.txt: edited; a.txt: 1")
}

func TestARecordingThatArrivesWithAnOldDateIsNew(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1), "card/a.wav": say(2), "other/a.wav": say(3)})
	needStamps(t, "in/a.wav")
	date(t, "card/a.wav", -time.Hour)
	runFake(t, toOut)
	writeFile(t, "out/a.txt", "edited")
	check(t, os.Rename("card/a.wav", "in/a.wav"))
	runFake(t, toOut)
	runFake(t, Spec{Inputs: []string{"other/a.wav"}, OutputDir: "out"})
	expect(t, "outputs", outputs(t), "a.old-1.txt: edited; a.old-2.txt: 2; a.txt: 3")
}

func TestTheSameRecordingIsNotDoneAgain(t *testing.T) {
	for _, recorded := range []time.Duration{-time.Hour, 1000 * time.Hour} {
		inFolder(t, map[string]string{"first/a.wav": say(1)})
		date(t, "first/a.wav", recorded)
		runFake(t, Spec{Inputs: []string{"first"}, OutputDir: "out"})
		writeFile(t, "out/a.txt", "edited")
		check(t, errors.Join(os.Chmod("first/a.wav", 0o400), os.Rename("first", "in")))
		expect(t, fmt.Sprint("skipped when dated ", recorded), runFake(t, toOut).Skipped, 1)
		expect(t, "outputs", outputs(t), "a.txt: edited")
	}
}

func TestStandardInputIsNewEachTime(t *testing.T) {
	inFolder(t, nil)
	for _, level := range []byte{1, 2, 2} {
		job, _ := newJob(new(fakeModel))
		job.Stdin = strings.NewReader(say(level))
		mustRun(t, job, Spec{Inputs: []string{Standard}, OutputDir: "out"})
	}
	expect(t, "outputs", outputs(t), "stdin.old-1.txt: 1; stdin.txt: 2")
}

func TestANamedOutputIsKeptOnlyIfSomethingWouldBeLost(t *testing.T) {
	inFolder(t, map[string]string{"a.wav": say(1), "b.wav": say(2), "out/x.txt": ""})
	needStamps(t, "a.wav")
	from := func(input string, overwrite bool) string {
		runFake(t, Spec{Inputs: []string{input}, Output: "out/x.txt", Overwrite: overwrite})
		return outputs(t)
	}
	expect(t, "over an empty file", from("a.wav", false), "x.txt: 1")
	expect(t, "over a transcript", from("b.wav", false), "x.txt: 2")
	writeFile(t, "out/x.txt", "edited")
	expect(t, "with --overwrite", from("a.wav", true), "x.txt: 1")
	writeFile(t, "out/x.txt", "edited")
	expect(t, "over an edit", from("a.wav", false), "x.old-1.txt: edited; x.txt: 1")
}

func TestTheOnlyTranscriptOfARecordingThatIsGoneIsKept(t *testing.T) {
	deep := strings.Repeat(strings.Repeat("d", 100)+"/", 6)
	for _, dir := range []string{".", deep} {
		inFolder(t, map[string]string{dir + "/a.wav": say(1), dir + "/b.wav": say(2), dir + "/c.wav": say(3)})
		folder, err := filepath.Abs(dir)
		check(t, err)
		t.Chdir(folder)
		needStamps(t, "a.wav")
		from := func(inputs ...string) string {
			for _, input := range inputs {
				runFake(t, Spec{Inputs: []string{input}, Output: "out/x.txt"})
			}
			return outputs(t)
		}
		expect(t, "while all are there", from("a.wav", "b.wav", "c.wav", "a.wav"), "x.txt: 1")
		check(t, os.Remove("a.wav"))
		expect(t, "once it is removed", from("b.wav"), "x.old-1.txt: 1; x.txt: 2")
		writeFile(t, "b.wav", say(4))
		expect(t, "once it is recorded over", from("b.wav"), "x.old-1.txt: 1; x.old-2.txt: 2; x.txt: 4")
	}
}

func TestAPartOfARecordingDoesNotPassForAnother(t *testing.T) {
	for name, part := range map[string]Job{
		"start": {Audio: audio.Options{Start: time.Second}}, "end": {Audio: audio.Options{End: time.Second}},
		"track": {Audio: audio.Options{Track: 1}}, "clips": {Request: whisper.Request{Sequential: &whisper.Sequential{Clips: []float64{1}}}},
	} {
		inFolder(t, map[string]string{"in/a.wav": say(1, 2)})
		needStamps(t, "in/a.wav")
		var done []int
		for _, asked := range []Job{part, part, {}, {}, part} {
			job, _ := newJob(new(fakeModel))
			job.Audio, job.Request = asked.Audio, asked.Request
			done = append(done, mustRun(t, job, toOut).Done)
		}
		expect(t, name, fmt.Sprint(done), "[1 0 1 0 1]")
		if name == "end" {
			expect(t, "outputs", outputs(t), "a.old-1.txt: 1; a.old-2.txt: 1 2; a.txt: 1")
		}
	}
}

func TestAPartStaysOneWhenItIsConverted(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1, 2)})
	needStamps(t, "in/a.wav")
	job, _ := newJob(new(fakeModel))
	job.Audio.End = time.Second
	mustRun(t, job, Spec{Inputs: []string{"in/a.wav"}, Output: "a.json"})
	job, _ = newJob(nil)
	_, err := job.Convert(t.Context(), mustPlan(t, Spec{Inputs: []string{"a.json"}, OutputDir: "out"}))
	check(t, err)
	runFake(t, toOut)
	expect(t, "outputs", outputs(t), "a.old-1.txt: 1; a.txt: 1 2")
}

func TestConvertRedoesOnlyWhatIsOlderThanItsInput(t *testing.T) {
	// The table gets its last row well before the JSON ends.
	inFolder(t, map[string]string{"in/a.wav": say(1, 0)})
	job, _ := newJob(&fakeModel{before: func(int) error { time.Sleep(20 * time.Millisecond); return nil }})
	mustRun(t, job, Spec{Inputs: []string{"in"}, OutputDir: "out", Formats: []transcript.Format{transcript.CSV, transcript.JSON}})
	tasks := mustPlan(t, Spec{Inputs: []string{"out/a.json"}, OutputDir: "out", Formats: []transcript.Format{transcript.CSV}})
	progress, err := job.Convert(t.Context(), tasks)
	check(t, err)
	expect(t, "skipped", progress.Skipped, 1)

	date(t, "out/a.csv", -time.Hour)
	writeFile(t, "out/a.json", `{"segments":[{"start":0,"end":1,"text":"one"}]}`)
	_, err = job.Convert(t.Context(), tasks)
	check(t, errors.Join(err, os.Remove("out/a.json")))
	expect(t, "outputs", outputs(t), "a.csv: start,end,text,speaker,doubtful 0,1000,one,,; a.old-1.csv: start,end,text,speaker,doubtful 0,1000,1,,")
}

func TestConvertStopsBeforeItReplacesAnything(t *testing.T) {
	inFolder(t, map[string]string{"a.json": `{"segments":[{"start":0,"end":1,"text":"one"}]}`, "out/a.txt": "old"})
	for _, input := range []string{"a.json", Standard} {
		ctx, cancel := context.WithCancel(t.Context())
		stalled, writer := io.Pipe()
		go func() {
			if _, err := writer.Write([]byte("{")); err == nil {
				cancel()
			}
		}()
		job, _ := newJob(nil)
		job.Stdin, job.Layout = stalled, func(Output) transcript.Options {
			cancel()
			return transcript.Options{}
		}
		_, err := job.Convert(ctx, mustPlan(t, Spec{Inputs: []string{input}, Output: "out/a.txt", Overwrite: true}))
		expect(t, input, err, context.Canceled)
		expect(t, "outputs", outputs(t), "a.txt: old")
		check(t, stalled.Close())
	}
}
