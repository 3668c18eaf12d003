package job

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/transcript"
)

func TestMuxAddsATrackAndKeepsTheRest(t *testing.T) {
	program := testenv.Program(t, "ffmpeg")
	ffmpeg := func(arguments string) string {
		t.Helper()
		out, err := exec.CommandContext(t.Context(), program, strings.Fields("-v error "+arguments)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return strings.Join(strings.Fields(string(out)), " ")
	}
	inFolder(t, map[string]string{"a.wav": say(0, 7, 9), "silent.wav": say(0), "old.srt": "1\n00:00:00,000 --> 00:00:01,000\nOld\n", "taken.mov": say(1)})
	needStamps(t, "a.wav")
	ffmpeg("-f lavfi -i testsrc=d=3:s=64x48:r=5 -i a.wav -i old.srt -c:v mpeg4 -c:a pcm_s16le -c:s mov_text ./-a.mov")
	const packets = " -map 0:v -map 0:a -c copy -f streamhash -"
	for _, name := range []string{"out/b.mov", "out/b.mkv", "out/b.mov"} {
		expect(t, "done", runFake(t, Spec{Inputs: []string{"-a.mov"}, Output: name, Mux: true}).Done, 1)
		expect(t, name, ffmpeg("-i "+name+" -map 0:s:0 -f srt -"), "1 00:00:01,000 --> 00:00:02,000 7 2 00:00:02,000 --> 00:00:03,000 9")
		expect(t, "the earlier track", strings.Contains(ffmpeg("-i "+name+" -map 0:s:1 -f srt -"), "Old"), true)
		expect(t, "picture and sound", ffmpeg("-i "+name+packets), ffmpeg("-i ./-a.mov"+packets))
	}
	expect(t, "failed in a container for other codecs", runFake(t, Spec{Inputs: []string{"-a.mov"}, Output: "out/b.webm", Mux: true}).Failed, 1)
	expect(t, "failed without speech", runFake(t, Spec{Inputs: []string{"silent.wav"}, Output: "out/c.mkv", Mux: true}).Failed, 1)
	for _, name := range []string{"out/b.webm", "out/c.mkv", "out/b.old-1.mov"} {
		if _, err := os.Stat(name); err == nil {
			t.Errorf("%s was written", name)
		}
	}
	for cause, spec := range map[string]Spec{
		"did not write it": {Output: "taken.mov", Overwrite: true}, "would replace the input": {Output: "-a.mov"},
		"needs --output": {Output: "b.srt"}, "leave out --format": {Output: "b.mp4", Formats: []transcript.Format{transcript.TXT}},
	} {
		spec.Inputs, spec.Mux = []string{"-a.mov"}, true
		if got := describePlan(spec); !strings.Contains(got, cause) {
			t.Errorf("got %q, want %q", got, cause)
		}
	}
}
