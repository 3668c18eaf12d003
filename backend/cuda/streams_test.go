package cuda_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/model"
)

// The simulator runs a stream's work only when something waits for it. So a decoder that does not wait for
// its window, or an encoder that fills an entry too soon, changes the result.
func TestTheStreamsActAsOne(t *testing.T) {
	n := smallShape
	n.EncoderLayers, n.DecoderLayers = 1, 1
	device := must(variant{Driver: gputest.New(gputest.Card{Capability: 90})}.open())
	batch := must(must(model.New(device, n.tensors())).NewBatch(model.BatchOptions{Windows: 6, Slots: 1, Vocabulary: n.vocabulary}))
	clips := []backend.Clip{noise(100), noise(200)}
	encode := func(clip, entry int) { batch.Encode(clips[clip:][:1], []int{entry}) }
	decode := func(entry int) {
		batch.Slots.Set(0, backend.Sequence{Window: entry, Tokens: []int32{1}, Limit: 3, Probe: -1})
		batch.Step([]backend.Row{{}}, 2)
	}
	result := func(err error) []float32 {
		if err != nil {
			t.Fatal(err)
		}
		return slices.Clone(batch.Slots.State(0).LogProbs)
	}
	var want [2][]float32
	for clip := range want {
		encode(clip, 0)
		result(batch.Wait())
		decode(0)
		want[clip] = result(batch.Wait())
	}
	if slices.Equal(want[0], want[1]) {
		t.Fatalf("both clips give %v", want[0])
	}
	check := func(what string, clip int, err error) {
		if got := result(err); !slices.Equal(got, want[clip]) {
			t.Errorf("%s: got %v, want %v", what, got, want[clip])
		}
	}

	encode(0, 0)
	decode(0)
	check("straight after its encoding", 0, batch.Slots.Fetch())

	decode(0)
	encode(1, 0)
	check("before its entry is filled again", 0, batch.Wait())

	for entry := range 6 {
		encode(entry%2, entry)
	}
	for _, entry := range []int{0, 3, 4} {
		decode(entry)
		check("behind several passes", entry%2, batch.Slots.Fetch())
	}
	if err := errors.Join(batch.Wait(), device.Close()); err != nil {
		t.Error(err)
	}
}
