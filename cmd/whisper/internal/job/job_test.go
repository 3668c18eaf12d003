package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whisper/whisper/transcript"
)

var toOut = Spec{Inputs: []string{"in"}, OutputDir: "out"}

func TestOneBadFileDoesNotStopTheRest(t *testing.T) {
	inFolder(t, map[string]string{"in/a/x.wav": say(1, 2), "in/b/x.wav": say(3), "in/empty.wav": ""})
	job, observer := newJob(new(fakeModel))
	progress := mustRun(t, job, Spec{Inputs: []string{"in", "missing.wav"}, OutputDir: "out"})
	expect(t, "progress", progress, Progress{Done: 2, Failed: 2, Seconds: 3, Share: 1})
	expect(t, "outputs", outputs(t), "a/x.txt: 1 2; b/x.txt: 3")
	expect(t, "shares rise", slices.IsSorted(observer.shares), true)
	if len(observer.notices) != 2 || !strings.HasPrefix(observer.notices[0], "missing.wav: ") || !strings.HasPrefix(observer.notices[1], "in/empty.wav: ") {
		t.Errorf("notices: %q", observer.notices)
	}
}

func TestEditsAreKeptUnlessOverwritten(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1)})
	writeFile(t, "out/a.txt", "edited")
	job, observer := newJob(new(fakeModel))
	load := job.Load
	job.Load = func(context.Context) (Model, error) { return nil, errors.New("loaded for nothing") }
	expect(t, "skipped", mustRun(t, job, toOut).Skipped, 1)
	expect(t, "notice", fmt.Sprint(observer.notices), "[out/a.txt exists: skipped (--overwrite replaces it)]")
	expect(t, "kind", observer.kinds[0], Kept)

	job.Load = load
	spec := toOut
	spec.Formats = []transcript.Format{transcript.TXT, transcript.TSV}
	mustRun(t, job, spec)
	expect(t, "with a new format", outputs(t), "a.tsv: start end text 0 1000 1; a.txt: edited")

	spec.Overwrite = true
	mustRun(t, job, spec)
	expect(t, "overwritten", outputs(t), "a.tsv: start end text 0 1000 1; a.txt: 1")
}

func TestAnOutputThatAppearsMeanwhileIsKept(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1)})
	job, _ := newJob(&fakeModel{before: func(int) error { return os.WriteFile("out/a.txt", []byte("typed"), 0o666) }})
	mustRun(t, job, toOut)
	expect(t, "outputs", outputs(t), "a.txt: typed")
}

// interrupt runs a job, and ends its context after the given number of windows.
func interrupt(t *testing.T, spec Spec, after int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job, _ := newJob(&fakeModel{before: func(windows int) error {
		if windows == after {
			cancel()
		}
		return ctx.Err()
	}})
	if _, err := job.Run(ctx, mustPlan(t, spec)); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted job returned %v", err)
	}
}

func TestResume(t *testing.T) {
	for name, test := range map[string]struct {
		change  func(*testing.T, *Job)
		windows int
		want    string
	}{
		"as it was":     {func(*testing.T, *Job) {}, 2, "1 2 3 4 5"},
		"another start": {func(_ *testing.T, job *Job) { job.Audio.Start = time.Second }, 4, "2 3 4 5"},
		"another end":   {func(_ *testing.T, job *Job) { job.Audio.End = 4 * time.Second }, 4, "1 2 3 4"},
		"another input of the same size": {func(t *testing.T, _ *Job) {
			writeFile(t, "in/a.wav", say(5, 4, 3, 2, 1))
			if err := os.Chtimes("in/a.wav", time.Time{}, time.Now().Add(time.Minute)); err != nil {
				t.Fatal(err)
			}
		}, 5, "5 4 3 2 1"},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{"in/a.wav": say(1, 2, 3, 4, 5)})
			interrupt(t, toOut, 2)
			interrupt(t, toOut, 0)
			interrupt(t, toOut, 1)
			if _, err := os.Stat("out/a.txt"); err == nil {
				t.Error("an unfinished output was published")
			}
			model := new(fakeModel)
			job, _ := newJob(model)
			test.change(t, job)
			mustRun(t, job, toOut)
			expect(t, "windows", model.windows, test.windows)
			expect(t, "outputs", outputs(t), "a.txt: "+test.want)
		})
	}
}

func TestAFailureLeavesTheOldOutput(t *testing.T) {
	inFolder(t, map[string]string{"a.wav": say(1), "out/a.txt": "old"})
	job, observer := newJob(&fakeModel{before: func(int) error { return errors.New("the device failed") }})
	expect(t, "failed", mustRun(t, job, Spec{Inputs: []string{"a.wav"}, Output: "out/a.txt"}).Failed, 1)
	expect(t, "notice", fmt.Sprint(observer.notices), "[a.wav: the device failed]")
	expect(t, "kind", observer.kinds[0], Failure)
	expect(t, "outputs", outputs(t), "a.txt: old")
}

func TestAFolderInTheWayOfOneOutput(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1), "out/a.txt/inside": "x", "in/b.wav": say(2), "out/b.srt/inside": "y"})
	job, observer := newJob(new(fakeModel))
	spec := toOut
	spec.Formats = []transcript.Format{transcript.SRT, transcript.TXT}
	expect(t, "failed", mustRun(t, job, spec).Failed, 2)
	expect(t, "notices that name the output", strings.Count(fmt.Sprint(observer.notices), "cannot write out/"), 2)
	expect(t, "outputs", outputs(t), "a.txt/inside: x; b.srt/inside: y")
}

func TestAModelThatFailsToLoadEndsTheJob(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1), "in/b.wav": say(2), "out/c.txt": "other"})
	job, observer := newJob(nil)
	refused := errors.New("no such model")
	job.Load = func(context.Context) (Model, error) { return nil, refused }
	_, err := job.Run(t.Context(), mustPlan(t, toOut))
	expect(t, "error", err, refused)
	expect(t, "notices", len(observer.notices), 0)
	expect(t, "outputs", outputs(t), "c.txt: other")
}

func TestManyFilesRunTwoBatchesAtATime(t *testing.T) {
	files := map[string]string{}
	for i := range 40 {
		files[fmt.Sprintf("in/%d.wav", i)] = say(1)
	}
	inFolder(t, files)
	model := new(fakeModel)
	model.before = func(int) error {
		for model.widestSoFar() < 3 {
			time.Sleep(time.Millisecond)
		}
		return nil
	}
	job, _ := newJob(model)
	expect(t, "done", mustRun(t, job, toOut).Done, 40)
	if model.widest > 4 {
		t.Errorf("%d files ran at once for a batch of 2", model.widest)
	}
}

func TestStandardInputAndOutput(t *testing.T) {
	var out strings.Builder
	job, _ := newJob(new(fakeModel))
	job.Stdin, job.Stdout, job.Audio.Start = strings.NewReader(say(1, 2, 3)), &out, 2*time.Second
	mustRun(t, job, Spec{Inputs: []string{Standard}, Formats: []transcript.Format{transcript.TSV}})
	expect(t, "output", out.String(), "start\tend\ttext\n2000\t3000\t3\n")
}

func TestSplitChannels(t *testing.T) {
	call := recording([]byte{1, 0, 3}, []byte{0, 2, 0})
	inFolder(t, map[string]string{"call.wav": call})
	for _, input := range []string{"call.wav", Standard} {
		var out strings.Builder
		job, _ := newJob(new(fakeModel))
		job.SplitChannels, job.Speakers = true, []string{"Anna", "Ben"}
		job.Stdin, job.Stdout = strings.NewReader(call), &out
		mustRun(t, job, Spec{Inputs: []string{input}})
		expect(t, input, out.String(), "Anna: 1\nBen: 2\nAnna: 3\n")
	}
}

func TestTheLargestRecordingGoesFirst(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": say(1), "in/b.wav": say(1, 2, 3), "in/c.wav": say(1, 2)})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	job, _ := newJob(new(fakeModel))
	load, tasks := job.Load, mustPlan(t, toOut)
	job.Load = func(ctx context.Context) (Model, error) {
		awaitWorkspaces(t, 1)
		expect(t, "b.wav is begun", isFolder(workspaceDir(tasks[1])), true)
		return load(ctx)
	}
	if progress, err := job.Run(t.Context(), tasks); err != nil || progress.Done != 3 {
		t.Errorf("got %+v and %v", progress, err)
	}
}

func awaitWorkspaces(t *testing.T, count int) {
	for t.Context().Err() == nil {
		if found, _ := filepath.Glob("out/.whisper-*"); len(found) >= count {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func TestRecordingsThatStartWhileTheModelLoadsWaitForRoom(t *testing.T) {
	files := map[string]string{}
	for i := range 20 {
		files[fmt.Sprintf("in/%d.wav", i)] = say(1, 2)
	}
	inFolder(t, files)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	model := &fakeModel{before: func(int) error { time.Sleep(time.Millisecond); return nil }}
	job, _ := newJob(model)
	load := job.Load
	job.Load = func(ctx context.Context) (Model, error) {
		awaitWorkspaces(t, 8)
		return load(ctx)
	}
	expect(t, "done", mustRun(t, job, toOut).Done, 20)
	if model.widest > 4 {
		t.Errorf("%d files ran at once for a batch of 2", model.widest)
	}
}
