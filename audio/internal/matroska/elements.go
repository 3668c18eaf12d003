package matroska

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
)

// The elements that are read or expected.
const (
	idHeader      = 0x1a45dfa3
	idSegment     = 0x18538067
	idSeekHead    = 0x114d9b74
	idInfo        = 0x1549a966
	idTracks      = 0x1654ae6b
	idCluster     = 0x1f43b675
	idCues        = 0x1c53bb6b
	idAttachments = 0x1941a469
	idChapters    = 0x1043a770
	idTags        = 0x1254c367
	idVoid        = 0xec
	idChecksum    = 0xbf

	idTimestampScale = 0x2ad7b1
	idDuration       = 0x4489

	idTrackEntry       = 0xae
	idTrackNumber      = 0xd7
	idTrackType        = 0x83
	idDefault          = 0x88
	idHearingImpaired  = 0x55ab
	idVisualImpaired   = 0x55ac
	idTextDescriptions = 0x55ad
	idOriginal         = 0x55ae
	idCommentary       = 0x55af
	idName             = 0x536e
	idLanguage         = 0x22b59c
	idCodec            = 0x86
	idCodecPrivate     = 0x63a2
	idCodecDelay       = 0x56aa
	idTrackScale       = 0x23314f
	idAudio            = 0xe1
	idChannels         = 0x9f
	idContentEncodings = 0x6d80

	idTimestamp      = 0xe7
	idPosition       = 0xa7
	idPreviousSize   = 0xab
	idSilentTracks   = 0x5854
	idSimpleBlock    = 0xa3
	idBlockGroup     = 0xa0
	idBlock          = 0xa1
	idDiscardPadding = 0x75a2
)

const unknownSize = -1

// element is the body of an element. It is nil if the element is absent.
type element []byte

func widthOf(first byte) int { return bits.LeadingZeros8(first) + 1 }

// variable reads a number that starts with its own width, or gives a width of 0.
func variable(data []byte) (value int64, width int) {
	if len(data) == 0 || data[0] == 0 || len(data) < widthOf(data[0]) {
		return 0, 0
	}
	width = widthOf(data[0])
	return element(data[:width]).number(0) &^ (1 << (7 * width)), width
}

// parseHeader gives a width of 0 for a header that is malformed or not whole.
func parseHeader(data []byte) (id, size int64, width int) {
	_, idWidth := variable(data)
	size, width = variable(data[idWidth:])
	if idWidth == 0 || idWidth > 4 || width == 0 {
		return 0, 0, 0
	}
	if size == 1<<(7*width)-1 {
		size = unknownSize
	}
	return element(data[:idWidth]).number(0), size, idWidth + width
}

// children yields the elements in an element, up to the first that is malformed.
func (e element) children() iter.Seq2[int64, element] {
	return func(yield func(int64, element) bool) {
		for rest := e; ; {
			id, size, width := parseHeader(rest)
			if width == 0 || size < 0 || size > int64(len(rest)-width) || !yield(id, rest[width:][:size]) {
				return
			}
			rest = rest[width:][size:]
		}
	}
}

func (e element) find(wanted int64) element {
	for id, child := range e.children() {
		if id == wanted {
			return child
		}
	}
	return nil
}

func (e element) number(otherwise int64) (value int64) {
	if len(e) == 0 || len(e) > 8 {
		return otherwise
	}
	for _, digit := range e {
		value = value<<8 | int64(digit)
	}
	return value
}

func (e element) signed() int64 {
	spare := 8 * max(8-len(e), 0)
	return e.number(0) << spare >> spare
}

func (e element) float(otherwise float64) float64 {
	switch len(e) {
	case 4:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(e)))
	case 8:
		return math.Float64frombits(binary.BigEndian.Uint64(e))
	}
	return otherwise
}

// The ways in which a block holds several packets.
const (
	noLacing = iota
	xiphLacing
	fixedLacing
	ebmlLacing
)

// unlace cuts data into its packets. It returns none if the sizes do not fit.
func unlace(data []byte, lacing byte) (packets [][]byte) {
	if lacing == noLacing {
		return [][]byte{data}
	}
	if len(data) == 0 {
		return nil
	}
	sizes, data := make([]int64, data[0]), data[1:] // of all but the last
	for i := range sizes {
		switch lacing {
		case fixedLacing:
			sizes[i] = int64(len(data) / (len(sizes) + 1))
		case xiphLacing:
			for more := true; more; data = data[1:] {
				if len(data) == 0 {
					return nil
				}
				sizes[i], more = sizes[i]+int64(data[0]), data[0] == 255
			}
		case ebmlLacing:
			size, width := variable(data)
			if width == 0 {
				return nil
			}
			if sizes[i], data = size, data[width:]; i > 0 {
				sizes[i] += sizes[i-1] - (1<<(7*width-1) - 1)
			}
		}
	}
	for _, size := range sizes {
		if size < 0 || size > int64(len(data)) {
			return nil
		}
		packets, data = append(packets, data[:size:size]), data[size:]
	}
	return append(packets, data)
}
