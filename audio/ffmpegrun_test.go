package audio

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/whisper/whisper/disk"
)

func TestATemporaryFileIsNotPassedByName(t *testing.T) {
	memo := saved(t, "memo", encode(t, beep(3), "-c:a alac -f ipod"))
	temporary, err := disk.Spool(t.Context(), memo)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = temporary.Close() })
	if !opensByName(memo) || opensByName(temporary) {
		t.Error("only the saved file opens by its name")
	}
	got, _, err := decodeAll(t, temporary, Options{})
	if wantSoundAt(t, got, 1); err != nil {
		t.Error(err)
	}
}

func TestFFmpegIsFoundBesideTheProgramAndNotInTheCurrentFolder(t *testing.T) {
	const asked = "WHISPER_TEST_FIND_FFMPEG"
	if os.Getenv(asked) != "" {
		path, _ := FindFFmpeg()
		t.Logf("found <%s>", filepath.Base(filepath.Dir(path)))
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	root, suffix := t.TempDir(), map[string]string{"windows": ".exe"}[runtime.GOOS]
	install := func(folder, name string, content []byte) string {
		path := filepath.Join(root, folder, name+suffix)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	program := install("beside", "program", readFile(t, self))
	for _, want := range []string{"current", "listed", "beside"} {
		install(want, "ffmpeg", nil)
		command := exec.Command(program, "-test.v", "-test.run", t.Name())
		command.Dir = filepath.Join(root, "current")
		path := strings.Join([]string{".", "", filepath.Join(root, "listed")}, string(os.PathListSeparator))
		command.Env = append(os.Environ(), asked+"=1", "PATH="+path)
		want = strings.Replace(want, "current", ".", 1) // which is what no path gives
		if output, err := command.Output(); err != nil || !bytes.Contains(output, []byte("found <"+want+">")) {
			t.Errorf("want %s, got %s and %v", want, output, err)
		}
	}
}
