package whisper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/backend/vulkan"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/models"
)

// pretended is an adapter whose work the CPU does. Its tiers have verdicts on file, in GFLOP/s
// beside a CPU's 500. A tier without one computes wrong numbers.
type pretended struct {
	vulkan.Adapter
	matrix, plain int
}

var (
	radeon   = pretended{vulkan.Adapter{Name: "Radeon"}, 9000, 4000}
	iris     = pretended{vulkan.Adapter{Name: "Iris", Integrated: true}, 300, 700}
	uhd      = pretended{vulkan.Adapter{Name: "UHD", Integrated: true}, 50, 200}
	lavapipe = pretended{vulkan.Adapter{Name: "llvmpipe", Software: true}, 1, 1}
	halfBad  = pretended{vulkan.Adapter{Name: "Half bad"}, 0, 4000}
	allBad   = pretended{vulkan.Adapter{Name: "All bad"}, 0, 0}
)

type pretendedDevice struct {
	backend.Device
	name  string
	wrong bool
}

func (d pretendedDevice) Info() backend.Info {
	info := d.Device.Info()
	info.Name = d.name
	return info
}

func (d pretendedDevice) Conv(op backend.Conv) {
	if d.wrong {
		op.Add = nil
	}
	d.Device.Conv(op)
}

func pretend(t *testing.T, all ...pretended) vulkanGPUs {
	t.Setenv("WHISPER_HOME", t.TempDir())
	dir, err := models.KernelsFolder("")
	must(t, errors.Join(err, os.Mkdir(dir, 0o755)))
	paces := func(p pretended) map[vulkan.Tier]int {
		return map[vulkan.Tier]int{vulkan.Matrix: p.matrix, vulkan.Plain: p.plain}
	}
	var adapters []vulkan.Adapter
	for _, p := range all {
		p.Identity, p.Tiers = p.Name, []vulkan.Tier{vulkan.Matrix, vulkan.Plain}
		adapters = append(adapters, p.Adapter)
		for tier, pace := range paces(p) {
			verdict := fmt.Appendf(nil, `{"Passed": %t, "GPU": %de9, "CPU": 500e9}`, pace > 0, pace)
			must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%s.json", p.Name, tier)), verdict, 0o644))
		}
	}
	return vulkanGPUs{func() ([]vulkan.Adapter, error) { return adapters, nil }, func(options vulkan.Options) (backend.Device, error) {
		p := all[options.Ordinal]
		device, err := cpu.New(cpu.Options{Precision: cpu.F32})
		return pretendedDevice{device, fmt.Sprint(p.Name, " ", options.Tier), paces(p)[options.Tier] == 0}, err
	}}
}

func TestWhichGPUIsChosen(t *testing.T) {
	for _, c := range []struct {
		cuda     *gputest.Card
		adapters []pretended
		name     string
		options  Options
		// want is the device and its default model, why there is none, or an error. notice starts the only one.
		want, notice string
	}{
		{cuda: &gputest.Card{Name: "RTX", Memory: 8 << 30}, adapters: []pretended{radeon}, want: "RTX (mma, int8): turbo"},
		{cuda: &gputest.Card{Memory: 8 << 30}, adapters: []pretended{radeon}, options: Options{GPUTier: "plain"}, want: "Radeon plain: turbo"},
		{cuda: &gtx1660, adapters: []pretended{radeon}, want: "Radeon matrix: turbo"},
		{cuda: &gtx1660, adapters: []pretended{radeon}, name: "parakeet", want: "no tensor cores"},
		{adapters: []pretended{iris, lavapipe}, want: "Iris plain: small"},
		{adapters: []pretended{uhd, lavapipe}, want: "UHD has 40% of the CPU's speed"},
		{adapters: []pretended{uhd}, options: Options{Device: "vulkan"}, want: "UHD plain: small"},
		{adapters: []pretended{lavapipe}, options: Options{GPUTier: "plain"}, want: "the only Vulkan device is software"},
		{adapters: []pretended{radeon, lavapipe}, options: Options{Device: "vulkan:1"}, want: "llvmpipe matrix: small"},
		{adapters: []pretended{radeon}, options: Options{Device: "vulkan:1"}, want: "cannot use the device vulkan:1: the last Vulkan device is vulkan:0"},
		{adapters: []pretended{radeon}, options: Options{Precision: "int8"}, want: "has no precision int8, only f16"},
		{adapters: []pretended{halfBad}, want: "Half bad plain: turbo", notice: "Half bad failed with the matrix kernels (it computes wrong numbers"},
		{adapters: []pretended{allBad, iris}, want: "Iris plain: small", notice: "All bad: it computes wrong numbers"},
		{adapters: []pretended{allBad}, options: Options{Device: "vulkan"}, want: "cannot use the device vulkan: All bad: it computes wrong numbers"},
	} {
		if useBackEnds(t, pretend(t, c.adapters...)); c.cuda != nil {
			backEnds = slices.Insert(backEnds, 0, backEnd(cudaCards{gputest.New(*c.cuda)}))
		}
		var notices []string
		c.options.Notice = func(message string) {
			if !strings.HasPrefix(message, "checking") {
				notices = append(notices, message)
			}
		}
		choice, err := choose(t.Context(), c.name, c.options)
		must(t, err)
		got := fmt.Sprint(errors.Join(choice.wait(), choice.passedOver))
		if choice.gpu.Device != nil {
			got = choice.gpu.Info().Name + ": " + choice.gpu.defaultModel()
		}
		choice.release()
		if !strings.Contains(got, c.want) || len(notices) != min(len(c.notice), 1) || !strings.HasPrefix(strings.Join(notices, ""), c.notice) {
			t.Errorf("want %q and %q, got %q and %q", c.want, c.notice, got, notices)
		}
	}
}

// lostDevice loads a model, and is lost at its first step.
type lostDevice struct{ backend.Device }

type lostSlots struct{ backend.Slots }

func (d lostDevice) NewSlots(spec backend.SlotsSpec) (backend.Slots, error) {
	slots, err := d.Device.NewSlots(spec)
	return lostSlots{slots}, err
}

func (lostDevice) Replay(backend.Slots, backend.Pass, int, func(backend.Pass)) {}

func (lostSlots) Fetch() error { return errors.New("the device was lost") }

func TestAutoLeavesAVulkanDeviceThatIsLost(t *testing.T) {
	gpus := pretend(t, radeon)
	useBackEnds(t, vulkanGPUs{gpus.adapters, func(vulkan.Options) (backend.Device, error) {
		device, err := cpu.New(cpu.Options{})
		return lostDevice{pretendedDevice{Device: device, name: "Radeon"}}, err
	}})
	notices := make(chan string, 10)
	m, err := Load(t.Context(), testenv.Model(t, "tiny"), Options{Notice: func(message string) { notices <- message }})
	must(t, err)
	defer func() { must(t, m.Close()) }()
	got, err := hello(t, m, Request{})
	if err != nil || !strings.Contains(got.Text(), "Hello") || len(notices) != 2 {
		t.Fatalf("got %v and %v, with %d notices", got, err, len(notices))
	}
	for _, next := range []string{"Radeon", "CPU"} {
		if notice := <-notices; !strings.HasPrefix(notice, "Radeon failed (the device was lost): carrying on with "+next) {
			t.Errorf("the notice is %q", notice)
		}
	}
}
