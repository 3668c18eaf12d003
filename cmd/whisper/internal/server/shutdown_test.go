package server

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/internal/testenv"
)

func TestShutdownAnswersWhatItCutsOff(t *testing.T) {
	var running, clients sync.WaitGroup
	f := start(t, func(o *Options) {
		o.Models = []Model{counter{before: func(ctx context.Context, _ whisper.Request, second int) error {
			if second == 1 {
				running.Done()
				<-ctx.Done()
			}
			return ctx.Err()
		}}}
	})
	ctx, signal := context.WithCancel(t.Context())
	f, served := f.serve(ctx)

	stalled, _ := io.Pipe()
	uploading := f.form(transcriptions, recording(1), "")
	uploading.Body, uploading.ContentLength = io.NopCloser(io.MultiReader(io.LimitReader(uploading.Body, 20_000), stalled)), -1
	running.Add(2)
	for _, request := range []*http.Request{uploading, f.form(transcriptions, recording(1, 2), "")} {
		clients.Go(func() {
			if request == uploading {
				defer stalled.Close() //nolint:errcheck // it always returns nil
			}
			if _, header := f.expect(request, http.StatusServiceUnavailable, `shutting down","type":"server_error"`); header.Get("Retry-After") == "" {
				t.Error("the refusal does not say when to try again")
			}
		})
	}
	clients.Go(func() {
		f.expect(f.form(transcriptions, recording(1, 2), "stream=true"), http.StatusOK, "Level 1.", `data: {"error":{"message":"the server is shutting down"`)
	})
	running.Wait()
	f.await("whisper_active_requests 3")
	signal()
	clients.Wait()
	if err := <-served; err != nil {
		t.Error(err)
	}
}

// A terminal and systemd send their signal to ffmpeg too, and the audio is not to blame for that.
func TestUnreadAudioInAShutdownMayBeSentAgain(t *testing.T) {
	f := start(t, nil)
	ctx, signal := context.WithCancel(t.Context())
	_, served := f.serve(ctx)
	signal()
	must(0, <-served)
	f.expect(f.form(transcriptions, []byte("unread"), ""), http.StatusServiceUnavailable, "shutting down")
}

// An MP4 with its index at the end makes ffmpeg seek in the upload.
func TestKillLeavesNoUpload(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hello.m4a")
	must(exec.CommandContext(t.Context(), testenv.Program(t, "ffmpeg"), "-i", testenv.Sample(t, "hello.wav"), "-c:a", "alac", path).Output())
	f := start(t, func(o *Options) {
		o.Models = []Model{counter{before: func(context.Context, whisper.Request, int) error {
			// Windows shows the file until its last handle is closed, as it is by a kill too.
			if left := must(os.ReadDir(os.TempDir())); len(left) > 0 && runtime.GOOS != "windows" {
				t.Errorf("a kill would leave %v", left)
			}
			return nil
		}}}
	})
	f.expect(f.form(transcriptions, must(os.ReadFile(path)), ""), http.StatusOK, `"seconds":6`)
}
