package speakers

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/voice"
)

// A card's passes are filled by so many waiting tasks, and by so many blocks of one recording.
const cardTasks, cardBlocks = 256, 10

// Placement says where the networks compute.
type Placement struct {
	// Level and Exact are as voice.OnCPU takes them, for up to so many Threads.
	Level   string
	Exact   bool
	Threads int
	// Card, if not nil, takes the CPU's place for as long as it works. LeftCard is then told why it does not.
	Card     *gpu.Options
	LeftCard func(error)
}

// Networks are shared by any number of Listeners.
type Networks struct {
	classes func(windows [][]float32) [][][7]float32
	print   func(bands []float32) [voice.PrintSize]float32
	// busy has an element for each task that runs, and ahead is how many blocks a Listener has under way.
	busy  chan struct{}
	ahead int
	card  *onCard
}

type pair struct {
	*voice.Segmenter
	*voice.Printer
}

func loadPair(device voice.Device, segmentation, voices model.Tensors) (p pair, err error) {
	if p.Segmenter, err = voice.NewSegmenter(device, segmentation); err != nil {
		return p, fmt.Errorf("segmentation: %w", err)
	}
	if p.Printer, err = voice.NewPrinter(device, voices); err != nil {
		return p, fmt.Errorf("voice prints: %w", err)
	}
	return p, nil
}

// Load readies the networks.
func Load(segmentation, voices model.Tensors, where Placement) (*Networks, error) {
	device, err := voice.OnCPU(where.Level, where.Exact)
	if err != nil {
		return nil, err
	}
	var card *onCard
	var loading sync.WaitGroup
	if where.Card != nil {
		loading.Go(func() { card = openCard(segmentation, voices, where) })
	}
	cpu, err := loadPair(device, segmentation, voices)
	loading.Wait()
	threads := make(chan struct{}, max(where.Threads, 1))
	n := &Networks{
		classes: anywhere(card, cpu, threads, pair.Classes), print: anywhere(card, cpu, threads, pair.Print),
		busy: make(chan struct{}, cap(threads)), ahead: cap(threads), card: card,
	}
	if err != nil {
		return nil, errors.Join(err, n.LeaveCard())
	}
	if card != nil {
		n.busy, n.ahead = make(chan struct{}, cardTasks), cardBlocks
	}
	return n, nil
}

// anywhere returns a function that runs a network on the card while that works, and otherwise on one of the threads.
func anywhere[In, Out any](card *onCard, cpu pair, threads chan struct{}, network func(pair, In) (Out, error)) func(In) Out {
	return func(in In) Out {
		if card != nil && !card.left.Load() {
			out, err := network(card.pair, in)
			if err == nil {
				return out
			}
			if !card.left.Swap(true) {
				_ = card.device.Close() // it has failed already
				card.tell(err)
			}
		}
		threads <- struct{}{}
		defer func() { <-threads }()
		out, _ := network(cpu, in) // which never fails
		return out
	}
}

type onCard struct {
	pair
	device *voice.Card
	left   atomic.Bool
	tell   func(error)
}

// openCard returns nil if the card cannot take the networks.
func openCard(segmentation, voices model.Tensors, where Placement) *onCard {
	device, err := voice.OnCard(*where.Card)
	if err != nil {
		where.LeftCard(err)
		return nil
	}
	card := &onCard{device: device, tell: where.LeftCard}
	if card.pair, err = loadPair(device, segmentation, voices); err != nil {
		_ = device.Close() // the CPU refuses the same weights, and says why
		return nil
	}
	return card
}

// LeaveCard frees the card, if the networks are on one. They go on, on the CPU.
func (n *Networks) LeaveCard() error {
	if n == nil || n.card == nil {
		return nil
	}
	n.card.left.Store(true)
	return n.card.device.Close()
}
