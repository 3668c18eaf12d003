package job

import (
	"fmt"
	"testing"
)

func TestWorkMovesTheShareBeforeThereIsText(t *testing.T) {
	observer := new(recorder)
	m := &meter{observer: observer, totalBytes: 1000}
	part := &partMeter{task: &transcription{run: &run{meter: m}}, length: 100, bytes: 1000}
	part.workTo(10)
	part.workTo(40)
	part.advanceTo(25)
	expect(t, "the work", m.progress.Worked(), 40.0)
	part.close()
	expect(t, "what is left of a part that fails", m.progress, Progress{Seconds: 25, Share: 0.4})
	expect(t, "the shares", fmt.Sprint(observer.shares), "[0.1 0.4 0.4 0.4]")
}
