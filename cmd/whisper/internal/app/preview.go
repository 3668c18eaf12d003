package app

import (
	"context"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/wavfile"
)

// shortSound is how many seconds are decoded so soon that the player can wait for them all.
const shortSound = 300

// A preview reads as a recording's decoded sound will, once that is made. It decodes from where it is asked to.
type preview struct {
	ctx    context.Context
	path   string
	header []byte
	media  *os.File
	source *audio.Reader
	// ready is what was decoded and not yet read, from the byte at position on.
	ready    []byte
	position int64
}

// servePreview serves ranges of a recording whose length is known to a millisecond.
func servePreview(w http.ResponseWriter, r *http.Request, path string, seconds float64) {
	samples := int((seconds - 0.001) * audio.SampleRate) // never more than the whole sound will have
	p := &preview{ctx: r.Context(), path: path, header: wavfile.Header(audio.SampleRate, samples)}
	defer p.close()
	serveBytes(w, r, io.NewSectionReader(p, 0, wavfile.HeaderSize+2*int64(samples)))
}

func (p *preview) close() {
	if p.source != nil {
		closeRead(p.source)
	}
	if p.media != nil {
		closeRead(p.media)
	}
}

func (p *preview) ReadAt(data []byte, at int64) (n int, err error) {
	if at < wavfile.HeaderSize {
		n = copy(data, p.header[at:])
	}
	if at += int64(n); n < len(data) && (p.source == nil || at != p.position) {
		err = p.seek(at)
	}
	samples := make([]float32, len(data)/2+1)
	for err == nil && n < len(data) && p.position+int64(len(p.ready)) < at+int64(len(data)-n) {
		var count int
		count, err = p.source.Read(samples)
		p.ready = wavfile.AppendSamples(p.ready, samples[:count])
	}
	if len(p.ready) > 0 && n < len(data) {
		used := int(at - p.position) // half a sample, or none
		count := copy(data[n:], p.ready[used:])
		n, p.ready, p.position = n+count, p.ready[used+count:], at+int64(count)
	}
	return n, err
}

// seek decodes anew, from the sample that holds a byte.
func (p *preview) seek(at int64) (err error) {
	p.close()
	p.source, p.ready, p.position = nil, nil, at&^1
	if p.media, err = os.Open(p.path); err != nil {
		return err
	}
	start := time.Duration((at-wavfile.HeaderSize)/2) * (time.Second / audio.SampleRate)
	p.source, err = audio.Open(p.ctx, p.media, audio.Options{Start: start})
	return err
}
