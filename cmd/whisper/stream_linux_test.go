package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whisper/whisper/internal/testenv"
)

// lastWord ends the sample.
const lastWord = "text"

// liveRun is a whisper stream process that writes jsonl, and keeps its text in a file.
type liveRun struct {
	*testing.T
	command *exec.Cmd
	stdin   io.WriteCloser
	stdout  io.ReadCloser
	events  *json.Decoder
	stderr  *bufio.Reader
	kept    string
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startStream(t *testing.T, home string, flags ...string) *liveRun {
	r := &liveRun{T: t, kept: filepath.Join(t.TempDir(), "kept.txt")}
	r.command = exec.CommandContext(t.Context(), "whisper", append([]string{
		"stream", "-m", testenv.Model(t, "tiny"), "--device", "cpu", "--threads", "1", "-l", "en", "-f", "jsonl", "-o", r.kept,
	}, flags...)...)
	r.command.Env = append(os.Environ(), "WHISPER_HOME="+home)
	var err error
	r.stdin, err = r.command.StdinPipe()
	succeed(t, err)
	r.stdout, err = r.command.StdoutPipe()
	succeed(t, err)
	stderr, err := r.command.StderrPipe()
	succeed(t, err)
	r.events, r.stderr = json.NewDecoder(r.stdout), bufio.NewReader(stderr)
	succeed(t, r.command.Start())
	return r
}

// await reads events until one of them holds some text.
func (r *liveRun) await(text string) {
	r.Helper()
	for event := (struct{ Text string }{}); !strings.Contains(event.Text, text); {
		succeed(r.T, r.events.Decode(&event))
	}
}

// finish waits for the process, and checks its status, its last message and the text that it kept.
func (r *liveRun) finish(status int, message string) {
	r.Helper()
	_, _ = io.Copy(io.Discard, r.stdout) // a test may have closed it
	said, _ := io.ReadAll(r.stderr)
	if _ = r.command.Wait(); r.command.ProcessState.ExitCode() != status || !strings.Contains(string(said), message) {
		r.Errorf("%v, want status %d and %q in: %s", r.command.ProcessState, status, message, said)
	}
	kept, err := os.ReadFile(r.kept)
	succeed(r.T, err)
	want, err := os.ReadFile(testenv.Sample(r.T, "hello.txt"))
	succeed(r.T, err)
	if !slices.Equal(plainWords(string(kept)), plainWords(string(want))) {
		r.Errorf("kept %q, want %q", kept, want)
	}
}

func TestStreamEndsCleanly(t *testing.T) {
	home := t.TempDir()
	speech, err := os.ReadFile(testenv.Sample(t, "hello.wav"))
	succeed(t, err)
	// Standard input stays open after each of these writes.
	t.Run("Ctrl-C while the writer is stalled in a sample", func(t *testing.T) {
		r := startStream(t, home)
		_, err := r.stdin.Write(speech[:len(speech)-1])
		succeed(t, err)
		r.await(lastWord)
		succeed(t, r.command.Process.Signal(os.Interrupt))
		r.finish(exitOK, "")
	})
	t.Run("closed standard output", func(t *testing.T) {
		r := startStream(t, home)
		succeed(t, r.stdout.Close())
		_, err := r.stdin.Write(speech)
		succeed(t, err)
		r.finish(exitOK, "")
	})
}

// startPulseAudio runs a private server whose default microphone hears what is played
// to it, and returns its process.
func startPulseAudio(t *testing.T) *exec.Cmd {
	dir := t.TempDir()
	socket := filepath.Join(dir, "socket")
	for name, value := range map[string]string{
		"PULSE_SERVER": "unix:" + socket, "PULSE_COOKIE": filepath.Join(dir, "cookie"), "PULSE_RUNTIME_PATH": dir, "PULSE_STATE_PATH": dir,
	} {
		t.Setenv(name, value)
	}
	server := exec.CommandContext(t.Context(), testenv.Program(t, "pulseaudio"), "-n", "--daemonize=no", "--exit-idle-time=-1",
		"--use-pid-file=no", "--disable-shm", "--realtime=no", "--high-priority=no",
		"-L", "module-null-sink sink_name=room rate=16000 channels=1 norewinds=1",
		"-L", "module-remap-source master=room.monitor source_name=headset source_properties=device.description=Headset",
		"-L", "module-native-protocol-unix auth-anonymous=1 auth-cookie-enabled=0 socket="+socket)
	succeed(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // it is killed
	for tries := 0; exec.Command(testenv.Program(t, "pactl"), "set-default-source", "headset").Run() != nil; tries++ {
		if time.Sleep(50 * time.Millisecond); tries == 400 {
			t.Fatal("the PulseAudio server did not start")
		}
	}
	return server
}

func TestMicrophone(t *testing.T) {
	server, home := startPulseAudio(t), t.TempDir()
	if listed, err := exec.Command("whisper", "devices").Output(); err != nil || !strings.Contains(string(listed), "Headset (default)") {
		t.Errorf("devices gave %v and: %s", err, listed)
	}
	listen := func(flags ...string) *liveRun {
		r := startStream(t, home, append(flags, "--latency", "4")...)
		for line := ""; !strings.Contains(line, "listening to"); {
			var err error
			line, err = r.stderr.ReadString('\n')
			succeed(t, err)
		}
		return r
	}
	recording := filepath.Join(t.TempDir(), "heard.wav")
	headset, monitor := listen("--mic", "--record", recording), listen("--mic-device", "MONITOR")
	succeed(t, exec.Command(testenv.Program(t, "paplay"), "--device=room", testenv.Sample(t, "hello.wav")).Run())

	headset.await(lastWord)
	succeed(t, exec.Command("pactl", "unload-module", "module-remap-source").Run())
	headset.finish(exitFailed, "Headset: the microphone is gone")
	monitor.await(lastWord)
	succeed(t, server.Process.Kill())
	monitor.finish(exitFailed, "the microphone is gone")
	startStream(t, home, recording).finish(exitOK, "")
}
