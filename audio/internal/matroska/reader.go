// Package matroska reads the audio packets of Matroska and WebM files (RFC 9559) from start to
// end. It needs neither an index nor the sizes of the segment and the clusters.
package matroska

import (
	"bufio"
	"errors"
	"io"
	"time"

	"github.com/whisper/whisper/audio/internal/media"
)

// Limits. A header that is past one is unsupported, and a block is damaged.
const (
	maxTracks      = 256
	maxHeaderBytes = 16 << 20 // for the list of tracks
	maxBlockBytes  = 256 << 20
)

const errDamagedHeader = media.UnsupportedError("a damaged or unusual header")

// Reader is a media.Reader.
type Reader struct {
	in *bufio.Reader
	// at is the offset that reading has reached. An end is 0 if it is unknown.
	at, segmentEnd, clusterEnd int64

	described       []media.Track
	tracks          map[int64]track
	perSecond       float64
	start, duration time.Duration

	// clusterTicks is the time that blocks count from, or -1 before it is known.
	clusterTicks int64
	ready        []media.Block
}

// Open reads up to the first cluster.
func Open(source io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(source, 64<<10), tracks: map[int64]track{}, perSecond: 1000, start: media.Forever, clusterTicks: -1}
	for {
		id, size, width, err := r.peekHeader()
		if len(r.tracks) > 0 && (err != nil || id == idCluster) {
			break
		}
		if err == nil && id != idCluster {
			r.discard(int64(width))
			err = r.readHeader(id, size)
		}
		if err != nil && len(r.tracks) > 0 {
			break
		} else if err != nil || id == idCluster {
			return nil, errDamagedHeader
		}
	}
	if len(r.tracks) > maxTracks {
		return nil, media.UnsupportedError("too many tracks")
	}
	return r, nil
}

func (r *Reader) readHeader(id, size int64) error {
	switch {
	case id == idSegment && size != unknownSize:
		r.segmentEnd = r.at + size
	case id == idSegment:
	case size == unknownSize:
		return media.ErrDamaged
	case id == idInfo || id == idTracks:
		body, err := r.read(size, maxHeaderBytes)
		if id == idTracks && err == nil {
			r.readTracks(body)
		} else if id == idInfo {
			r.perSecond = 1e9 / float64(max(body.find(idTimestampScale).number(1e6), 1))
			if seconds := body.find(idDuration).float(0) / r.perSecond; seconds > 0 && seconds < media.Forever.Seconds() {
				r.duration = time.Duration(seconds * 1e9)
			}
		}
		return err
	default:
		return r.skip(size)
	}
	return nil
}

// Tracks implements media.Reader.
func (r *Reader) Tracks() []media.Track { return r.described }

// Start implements media.Reader.
func (r *Reader) Start() time.Duration { return r.start }

// Duration implements media.Reader.
func (r *Reader) Duration() time.Duration { return r.duration }

// Next implements media.Reader.
func (r *Reader) Next(wanted []bool) (block media.Block, err error) {
	for len(r.ready) == 0 {
		switch err := r.readElement(wanted); {
		case err == nil:
		case errors.Is(err, io.EOF) && r.at < max(r.segmentEnd, r.clusterEnd):
			return block, media.ErrCutOff
		case errors.Is(err, media.ErrDamaged):
			r.findCluster()
			return block, err
		default:
			return block, err
		}
	}
	block, r.ready = r.ready[0], r.ready[1:]
	return block, nil
}

// readElement takes clusters and what is in them as one series, so that it need not know where one ends.
func (r *Reader) readElement(wanted []bool) error {
	id, size, width, err := r.peekHeader()
	if err != nil {
		return err
	}
	r.discard(int64(width))
	if id == idCluster {
		if r.clusterTicks, r.clusterEnd = -1, 0; size != unknownSize {
			r.clusterEnd = r.at + size
		}
		return nil
	}
	if size == unknownSize || r.at < r.clusterEnd && size > r.clusterEnd-r.at || id <= 0xffff && size > maxBlockBytes {
		return media.ErrDamaged
	}
	switch id {
	case idTimestamp:
		body, err := r.read(size, 8)
		r.clusterTicks = body.number(0)
		return err
	case idSimpleBlock, idBlockGroup:
		return r.readBlock(id, size, wanted)
	case idSeekHead, idInfo, idTracks, idCues, idAttachments, idChapters, idTags, idVoid, idChecksum, idPosition, idPreviousSize, idSilentTracks:
		return r.skip(size)
	}
	return media.ErrDamaged
}

func (r *Reader) readBlock(id, size int64, wanted []bool) error {
	// The start of a block shows whether the rest is wanted. In a group it almost always comes first.
	head, _ := r.in.Peek(int(min(size, 32)))
	if first, _, width := parseHeader(head); id == idBlockGroup && first == idBlock {
		head = head[width:]
	} else if id == idBlockGroup {
		head = nil
	}
	if t, _, rest := r.parseBlock(head); rest != nil && (t.audio < 0 || !wanted[t.audio]) {
		return r.skip(size)
	}
	body, err := r.read(size, media.MaxPacketBytes)
	if err != nil {
		return err
	}
	var padding time.Duration
	if id == idBlockGroup {
		body, padding = body.find(idBlock), media.Time(max(body.find(idDiscardPadding).signed(), 0), 1e9)
	}
	t, at, rest := r.parseBlock(body)
	if rest == nil {
		return media.ErrDamaged
	} else if t.audio < 0 || !wanted[t.audio] {
		return nil
	}
	packets := unlace(rest[1:], rest[0]>>1&3)
	if packets == nil {
		return media.ErrDamaged
	}
	for i, data := range packets {
		r.ready = append(r.ready, media.Block{
			Track: t.audio, Data: data, Time: at - t.delay, Follows: i > 0, From: -media.Forever, To: media.Forever, Reached: at,
		})
	}
	r.ready[len(r.ready)-1].Padding = padding
	return nil
}

// parseBlock returns a block from its flags on, or nil if it is malformed.
func (r *Reader) parseBlock(block []byte) (t track, at time.Duration, rest []byte) {
	number, width := variable(block)
	t, known := r.tracks[number]
	if !known || width == 0 || len(block) < width+3 || r.clusterTicks < 0 {
		return t, 0, nil
	}
	if at = media.Time(r.clusterTicks+element(block[width:][:2]).signed(), r.perSecond); t.picture || t.audio >= 0 {
		r.start = min(r.start, max(at, 0))
	}
	return t, at, block[width+2:]
}
