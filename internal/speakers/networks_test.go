package speakers

import (
	"reflect"
	"strings"
	"testing"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/internal/testenv"
	testsound "github.com/whisper/whisper/internal/testenv/sound"
	"github.com/whisper/whisper/internal/testenv/weights"
)

func TestTheCPUTakesOverFromACard(t *testing.T) {
	tensors, samples := weights.Speakers(t), testsound.Read(t, testenv.Sample(t, "hello.wav"))
	load := func(where Placement) *Networks {
		n, err := Load(tensors.Segmentation, tensors.Voices, where)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	want := hear(t, load(Placement{}), samples, len(samples))
	if len(want.phrases) == 0 {
		t.Fatal("nobody speaks")
	}
	for cause, card := range map[string]gputest.Card{
		"memory":   {Memory: 100 << 20},
		"kernel":   {Fault: gputest.FailOnce(gputest.Launch, 3, gputest.Error(719))},
		"compiler": {Fault: gputest.FailFrom(gputest.Compile, 2, gputest.Error(221))},
		"":         {},
	} {
		card.Idle = true
		var told []string
		n := load(Placement{Card: &gpu.Options{Driver: gputest.New(card)}, LeftCard: func(err error) { told = append(told, err.Error()) }})
		if cause == "" && n.LeaveCard() != nil {
			t.Error("a sound card cannot be left")
		}
		if !reflect.DeepEqual(hear(t, n, samples, len(samples)), want) {
			t.Errorf("after %q, the result is not the CPU's", cause)
		}
		if len(told) != min(len(cause), 1) || !strings.Contains(strings.Join(told, ""), cause) {
			t.Errorf("%q was told as %q", cause, told)
		}
	}
}
