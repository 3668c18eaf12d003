package parakeet

import (
	"fmt"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model/internal/handles"
	"github.com/whisper/whisper/quant"
)

// FrameSamples is the length of a frame, by which tokens are timed: 80 ms.
const FrameSamples = backend.FrameHop * backend.Subsampling

// Frames returns how many frames a clip of so many samples has.
func Frames(samples int) int { return quant.CeilDiv(featureRows(samples), backend.Subsampling) }

func featureRows(samples int) int { return max(1, samples/backend.FrameHop) }

// BatchOptions size a Batch.
type BatchOptions struct {
	// Windows is how many encoded windows are held, and how many searches run at once.
	Windows int
	// Samples is the length of the longest clip.
	Samples int
}

// whisperRows is the size of the windows that backend.Info counts.
const whisperRows = 1500

// Batch runs the network on a fixed number of windows. It is used by one goroutine at a time.
type Batch struct {
	*Network
	made    handles.Set
	options BatchOptions
	// rows is the most frames in a pass of the encoder.
	rows int

	features, subsampled, stream backend.Buffer
	hidden, qkv, gates, mixed    backend.Buffer
	frames                       backend.Buffer
	// positions has each block's keys for the distances between frames.
	positions []backend.Buffer
	searcher  backend.Searcher
	// lengths has the frames of each window.
	lengths []int

	// observe, if not nil, is shown each named intermediate result.
	observe func(name string, result backend.Buffer)
}

// NewBatch allocates a batch. Its error may wrap backend.ErrOutOfMemory.
func (n *Network) NewBatch(options BatchOptions) (*Batch, error) {
	s, longest := n.shape, Frames(options.Samples)
	b := &Batch{Network: n, made: handles.Set{Device: n.device}, options: options, lengths: make([]int, options.Windows)}
	b.rows = longest * min(options.Windows, max(1, n.device.Info().EncoderWindows*whisperRows/longest))
	buffer := func(role backend.Role, rows, cols int) backend.Buffer {
		return handles.Make(&b.made, n.device.NewBuffer, backend.BufferSpec{Role: role, Rows: rows, Cols: cols})
	}
	b.features = buffer(backend.Activation, b.rows*backend.Subsampling, backend.FeatureBands)
	b.subsampled = buffer(backend.Activation, b.rows, subsampledBands*s.Channels)
	b.stream = buffer(backend.Residual, b.rows, s.Width)
	b.hidden = buffer(backend.Activation, b.rows, s.Hidden)
	b.qkv = buffer(backend.Activation, b.rows, 3*s.Width)
	b.gates = buffer(backend.Activation, b.rows, 2*s.Width)
	b.mixed = buffer(backend.Activation, max(b.rows, 2*longest-1), s.Width)
	b.frames = buffer(backend.Activation, b.rows, s.SearchWidth)
	for range s.Layers {
		b.positions = append(b.positions, buffer(backend.Activation, 2*longest-1, s.Width))
	}
	search := n.search
	search.Windows, search.Frames = options.Windows, longest
	search.Width, search.Tokens, search.Durations = s.SearchWidth, s.Tokens, s.Durations
	b.searcher = handles.Make(&b.made, n.device.NewSearcher, search)
	if err := b.made.Finish(); err != nil {
		return nil, err
	}
	b.encodePositions()
	if err := b.made.Finish(); err != nil {
		return nil, err
	}
	return b, nil
}

// Encode runs the encoder on each clip, and keeps its frames as window windows[i]. It may return before
// the device has done the work, though it has read the samples: Search and Wait report what went wrong there.
func (b *Batch) Encode(clips [][]float32, windows []int) error {
	for _, clip := range clips {
		if len(clip) > b.options.Samples {
			return fmt.Errorf("a window has %d samples, and the limit is %d", len(clip), b.options.Samples)
		}
	}
	for len(clips) > 0 {
		var p pass
		for len(clips) > 0 && p.rows+Frames(len(clips[0])) <= b.rows {
			p.add(clips[0], windows[0])
			b.lengths[windows[0]] = Frames(len(clips[0]))
			clips, windows = clips[1:], windows[1:]
		}
		b.encode(p)
	}
	return nil
}

// pass is the clips that go through the encoder together.
type pass struct {
	clips                      [][]float32
	windows, features, lengths []int
	rows                       int
}

func (p *pass) add(clip []float32, window int) {
	if len(clip) < backend.FrameHop {
		clip = make([]float32, backend.FrameHop) // one row of features is all zeros, whatever its sound
	}
	p.clips, p.windows = append(p.clips, clip), append(p.windows, window)
	p.features, p.lengths = append(p.features, featureRows(len(clip))), append(p.lengths, Frames(len(clip)))
	p.rows += Frames(len(clip))
}

// Wait returns when the device has done all that was asked, with its first error.
func (b *Batch) Wait() error { return b.device.Wait() }

// Free gives the batch's memory back to the device.
func (b *Batch) Free() { b.made.Free() }

func (b *Batch) show(name string, result backend.Buffer) {
	if b.observe != nil {
		b.observe(name, result)
	}
}
