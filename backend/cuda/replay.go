package cuda

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/quant"
)

// Replay runs a pass. Steps, in which every row picks, replay as a graph for each
// of a few numbers of rows. Other passes are too varied to be worth recording.
func (d *Device) Replay(handle backend.Slots, pass backend.Pass, times int, ops func(backend.Pass)) {
	s := handle.(*slots)
	if d.begin(true, handle) == nil {
		return
	}
	d.replaying = true
	defer func() { d.replaying = false }()
	if pass.Picks != pass.Rows {
		for range times {
			ops(pass)
		}
		return
	}
	rows := pass.Rows
	if rows > 2 {
		rows = min(quant.RoundUp(rows, fewRows), s.spec.Rows)
	}
	if s.graphs[rows] == nil {
		s.graphs[rows] = d.stream.Capture(func() { ops(backend.Pass{Rows: rows, Picks: rows}) })
	}
	for range times {
		d.stream.Replay(s.graphs[rows])
	}
	s.markStale()
}

// Repeat runs an encoder's pass, and from the second time on as a graph. A lone clip is spared the recording.
func (d *Device) Repeat(handle backend.Buffer, windows int, ops func()) {
	graphs, stream := handle.(*buffer).graphs, d.begin(false, nil)
	graph, again := graphs[windows]
	if stream == nil || !again {
		graphs[windows] = graph
		ops()
		return
	}
	if graph == nil {
		graphs[windows] = stream.Capture(ops)
	}
	stream.Replay(graphs[windows])
}

func (d *Device) freeGraphs(graphs map[int]*gpu.Graph) {
	for _, graph := range graphs {
		d.fail(graph.Free())
	}
}
