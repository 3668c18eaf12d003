package job

import (
	"testing"

	"github.com/whisper/whisper/transcript"
)

func TestATwinLeavesTheFirstRecordingItsName(t *testing.T) {
	inFolder(t, map[string]string{"in/talk.wav": say(1)})
	job, _ := newJob(new(fakeModel))
	spec := Spec{Inputs: []string{"in"}, OutputDir: "out"}
	mustRun(t, job, spec)
	needStamps(t, "in/talk.wav")
	writeFile(t, "in/talk.mp4", say(2))
	for _, done := range []int{1, 0} {
		expect(t, "transcribed", mustRun(t, job, spec).Done, done)
		expect(t, "outputs", outputs(t), "talk.mp4.txt: 2; talk.txt: 1")
	}
	writeFile(t, "in/talk.wav", say(3))
	expect(t, "transcribed after a change", mustRun(t, job, spec).Done, 1)
	expect(t, "outputs", outputs(t), "talk.mp4.txt: 2; talk.old-1.txt: 1; talk.txt: 3")
	spec.Formats = []transcript.Format{transcript.SRT}
	expect(t, "another format", describePlan(spec), "out/talk.mp4.srt(srt) out/talk.srt(srt)")
}

func TestATwinKeepsItsNameWhenItIsNamedAlone(t *testing.T) {
	inFolder(t, map[string]string{"in/talk.wav": say(1), "in/talk.mp4": say(2), "in/solo.wav": say(3)})
	job, _ := newJob(new(fakeModel))
	mustRun(t, job, Spec{Inputs: []string{"in/talk.wav", "in/talk.mp4"}})
	mustRun(t, job, Spec{Inputs: []string{"in/solo.wav"}, Output: "in/solo.wav.txt"})
	needStamps(t, "in/talk.wav")
	spec := Spec{Inputs: []string{"in/talk.wav", "in/solo.wav"}, Formats: []transcript.Format{transcript.SRT}}
	expect(t, "outputs", describePlan(spec), "in/talk.wav.srt(srt) in/solo.srt(srt)")
}
