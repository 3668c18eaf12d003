package job

import (
	"testing"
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
}
