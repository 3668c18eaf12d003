package whisper

import (
	"errors"
	"strings"
	"testing"

	"github.com/whisper/whisper/gpu/gputest"
)

var gtx1660 = gputest.Card{Name: "NVIDIA GeForce GTX 1660 SUPER", Capability: 75, Memory: 6 << 30}

func TestTheDefaultModelFitsTheCard(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		card gputest.Card
		want string
	}{
		{gputest.Card{Memory: 4096 * mib}, "turbo"},
		{gputest.Card{Name: "Tesla T4", Capability: 75, Memory: 16384 * mib}, "turbo"},
		{gputest.Card{Memory: 2048 * mib, Used: 600 * mib}, "turbo"}, // a context takes that much
		{gputest.Card{Capability: 75, Memory: 2048 * mib, Used: 600 * mib}, "small"},
		{gputest.Card{Memory: 24576 * mib, Used: 23500 * mib}, "small"},
		{gputest.Card{Memory: 1024 * mib, Used: 500 * mib}, "base"},
		{gputest.Card{Memory: 4096 * mib, Used: 3800 * mib}, "tiny"},
		{gtx1660, "small"},
	} {
		device, err := cudaCards{gputest.New(c.card)}.open(t.Context(), 0, Options{Device: "cuda"})
		if err != nil {
			t.Fatal(err)
		}
		if got := device.defaultModel(); got != c.want {
			t.Errorf("%+v gets %s, not %s", c.card, got, c.want)
		}
		if err := errors.Join(device.Wait(), device.Close()); err != nil {
			t.Error(err)
		}
	}
}

func TestACardWithoutTensorCoresMustBeAskedFor(t *testing.T) {
	open := cudaCards{gputest.New(gtx1660)}.open
	for _, options := range []Options{{}, {Device: auto, Precision: auto}} {
		if _, err := open(t.Context(), 0, options); err == nil || !strings.Contains(err.Error(), "GTX 1660 SUPER has no tensor cores") {
			t.Errorf("%+v gave %v", options, err)
		}
	}
	for _, options := range []Options{{Device: "cuda"}, {Device: "cuda:0"}, {GPUTier: "wmma"}, {Precision: "f16"}} {
		device, err := open(t.Context(), 0, options)
		if err != nil {
			t.Fatalf("%+v gave %v", options, err)
		}
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	}
	cards, err := cudaCards{gputest.New(gtx1660)}.list()
	if err != nil || !strings.HasSuffix(cards[0].Name, "(no tensor cores)") {
		t.Errorf("the list is %v, with the error %v", cards, err)
	}
}

func TestAPrecisionThatNoCardHereHasSaysWhy(t *testing.T) {
	useCard(t, gputest.Card{})
	if _, err := DefaultModel(Options{Precision: "fp8"}); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "fp8 needs the wgmma tier") {
		t.Errorf("got %v", err)
	}
}
