package job

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func TestWatcherHandsOutEachStateOfAFileOnce(t *testing.T) {
	inFolder(t, map[string]string{"in/notes.txt": ""})
	var notices []string
	watcher, err := NewWatcher(Spec{Inputs: []string{"in"}}, func(message string) { notices = append(notices, message) })
	check(t, err)
	now := time.Now()
	after := func(wait time.Duration, want string) {
		t.Helper()
		now = now.Add(wait)
		var got []string
		for _, task := range watcher.look(now) {
			got = append(got, filepath.ToSlash(task.Outputs[0].Path))
		}
		expect(t, "ready", fmt.Sprint(got), want)
	}
	after(0, "[]")
	writeFile(t, "in/new/a.wav", say(1))
	writeFile(t, "in/b.wav.part", say(1))
	writeFile(t, "in/empty.wav", "")
	after(stillTime, "[]")
	writeFile(t, "in/new/a.wav", say(1, 2))
	after(stillTime, "[]")
	after(stillTime-1, "[]")
	after(1, "[in/new/a.txt]")
	after(stillTime, "[]")

	check(t, os.Rename("in/b.wav.part", "in/b.wav"))
	writer, err := os.OpenFile("in/new/a.wav", os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	_, err = writer.WriteString("more")
	check(t, err)
	after(0, "[]")
	if runtime.GOOS == "linux" {
		after(stillTime, "[in/b.txt]")
		check(t, writer.Close())
		after(0, "[in/new/a.txt]")
	} else {
		check(t, writer.Close())
	}
	expect(t, "notices", len(notices), 0)
	if _, err := NewWatcher(Spec{Inputs: []string{"in/b.wav"}}, nil); err == nil {
		t.Error("a file is watched")
	}
}
