package whisper

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/transcript"
)

func useBackEnds(t *testing.T, simulated ...backEnd) {
	installed := backEnds
	backEnds = simulated
	t.Cleanup(func() { backEnds = installed })
}

func useCard(t *testing.T, card gputest.Card) {
	card.Idle = true
	useBackEnds(t, cudaCards{gputest.New(card)})
}

func hello(t *testing.T, m *Model, r Request) (*transcript.Transcript, error) {
	file, err := os.Open(testenv.Sample(t, "hello.wav"))
	must(t, err)
	defer file.Close() //nolint:errcheck // only read
	return m.Transcribe(t.Context(), file, r)
}

// breakable returns a fault that fails every call of a kind once it is armed.
func breakable(op gputest.Op, result uint32) (fault gputest.Fault, armed *atomic.Bool) {
	armed = new(atomic.Bool)
	return func(call gputest.Call) error {
		if call.Op == op && armed.Load() {
			return gputest.Error(result)
		}
		return nil
	}, armed
}

func TestAutoLeavesACardThatFails(t *testing.T) {
	for name, c := range map[string]struct {
		op     gputest.Op
		result uint32
		// early faults come while the model loads.
		early bool
	}{
		"no room for the weights":       {gputest.Alloc, 2, true},
		"no room for a batch":           {gputest.Alloc, 2, false},
		"the driver refuses the PTX":    {gputest.Compile, 221, true},
		"it refuses only a later one":   {gputest.Compile, 221, false},
		"a launch fails, and all after": {gputest.Launch, 719, false},
	} {
		t.Run(name, func(t *testing.T) {
			fault, armed := breakable(c.op, c.result)
			useCard(t, gputest.Card{Memory: 8 << 30, Fault: fault})
			armed.Store(c.early)
			var mutex sync.Mutex
			var notices []string
			m := loadTiny(t, Options{Notice: func(message string) {
				mutex.Lock()
				defer mutex.Unlock()
				notices = append(notices, message)
			}})
			if onCPU := strings.HasPrefix(m.Info().Device, "CPU"); onCPU != c.early {
				t.Fatalf("loaded on %s", m.Info().Device)
			}
			armed.Store(true)
			got, err := hello(t, m, Request{})
			if err != nil || !strings.Contains(got.Text(), "Hello") || m.Err() != nil || m.Info().PassedOver == nil {
				t.Fatalf("got %q and %v, on %+v", got.Text(), err, m.Info())
			}
			if told := slices.ContainsFunc(notices, func(n string) bool { return strings.Contains(n, "carrying on with CPU") }); told == c.early {
				t.Errorf("the notices are %q", notices)
			}
		})
	}
}

func TestANamedCardThatFailsForGoodSaysSo(t *testing.T) {
	fault, armed := breakable(gputest.Launch, 719)
	useCard(t, gputest.Card{Memory: 8 << 30, Fault: fault})
	m := loadTiny(t, Options{Device: "cuda"})
	must(t, m.Err())
	armed.Store(true)
	if _, err := hello(t, m, Request{}); !errors.Is(err, ErrDevice) || !errors.Is(m.Err(), ErrDevice) || !strings.Contains(err.Error(), "PTX simulator") {
		t.Errorf("got %v, and the model says %v", err, m.Err())
	}
}

func TestTheDefaultModelFitsTheDevice(t *testing.T) {
	for _, c := range []struct {
		card    gputest.Card
		options Options
		want    string
	}{
		{gputest.Card{Memory: 8 << 30}, Options{}, "turbo"},
		{gputest.Card{Memory: 8 << 30}, Options{Device: "cpu"}, "small"},
		{gputest.Card{Memory: 8 << 30, Used: 7 << 30}, Options{}, "small"},
	} {
		useCard(t, c.card)
		if got, err := DefaultModel(c.options); got != c.want || err != nil {
			t.Errorf("%+v gives %s and %v", c, got, err)
		}
	}
}

func TestAJobCarriesOnWhateverItRunsOn(t *testing.T) {
	r := Request{Resume: &Resume{Dir: t.TempDir(), Recording: "hello"}}
	first := loadTiny(t, Options{Device: "cpu", Threads: 1}).journalPath(r)
	for options, same := range map[*Options]bool{{Threads: 2}: true, {BatchSize: 3}: true, {Precision: "int8"}: true, {Precision: "f32"}: false} {
		options.Device = "cpu"
		if got := loadTiny(t, *options).journalPath(r); (got == first) != same {
			t.Errorf("with %+v the journal is %s, where it was %s", *options, got, first)
		}
	}
}

func TestAFineTunesOwnLanguageIsUsed(t *testing.T) {
	dir, tiny := t.TempDir(), testenv.Model(t, "tiny")
	for _, name := range []string{"config.json", "model.safetensors", "vocab.json"} {
		if err := os.Symlink(filepath.Join(tiny, name), filepath.Join(dir, name)); err != nil {
			testenv.Skip(t, "needs links: %v", err)
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "generation_config.json"), []byte(`{"language": "german", "task": "transcribe"}`), 0o666))
	t.Setenv("WHISPER_HOME", t.TempDir())
	m, err := Load(t.Context(), dir, Options{Device: "cpu"})
	must(t, err)
	defer func() { must(t, m.Close()) }()
	for language, r := range map[string]Request{"de": {}, "en": {Languages: []string{"auto"}}} {
		if got, err := hello(t, m, r); err != nil || got.Language != language {
			t.Errorf("%+v gives %q and %v", r, got.Language, err)
		}
	}
}

func TestAJobThatTheFirstReleaseBeganOnACardIsFound(t *testing.T) {
	at := &placement{weights: "w", Info: Info{Device: "Card (mma, int8)", BatchSize: 12}}
	for precision, want := range map[string]string{"auto": "w|Card (mma, f16)|auto|9", "int8": "w|Card (mma, int8)|int8|16"} {
		if !slices.Contains(slices.Collect(at.formerFingerprints(precision)), want) {
			t.Errorf("%s is not looked for", want)
		}
	}
}
