package audio

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
)

// mark is how a file starts, in enough bytes not to be met by chance. A ? is any byte.
type mark struct {
	pattern string
	// within is how far into a file the mark may be a part of that file's own header.
	within int64
}

var marks = []mark{
	{matroskaSignature + "?\x42\x86\x81", 0},
	{matroskaSignature + "\x01\x00\x00\x00\x00\x00\x00?\x42", 0},
	{matroskaSignature + "?\x42\x82", 0},
	{"\x00\x00\x00?ftyp", 0},
	{"OggS\x00\x02\x00\x00\x00\x00", 1 << 10},
	{"fLaC?\x00\x00\x22", 64 << 10},
	{"RIFF????WAVE", 0},
	{"RIFF????AVI ", 0},
	{"FORM????AIF", 0},
	{"caff\x00\x01\x00\x00", 0},
	{"\x30\x26\xb2\x75\x8e\x66\xcf\x11", 0},
	{"FLV\x01?\x00\x00\x00\x09", 0},
	{".snd\x00\x00\x00", 0},
	{"riff\x2e\x91\xcf\x11", 0},
	{"TTA1\x01\x00?\x00", 0},
	{"MAC \x96\x0f\x00\x00", 0},
	{".RMF\x00\x00\x00\x12", 0},
	{"nut/multimedia", 0},
	{"#!AMR\n", 0},
	{"#!AMR-WB\n", 0},
}

// tagMarks are a seam only if a file follows the tag.
var tagMarks = []mark{{"ID3\x03\x00", 0}, {"ID3\x04\x00", 0}}

const longestMark = 16

// fits reports whether data agrees with the mark as far as both go.
func (m mark) fits(data []byte) bool {
	for i := range min(len(data), len(m.pattern)) {
		if m.pattern[i] != '?' && m.pattern[i] != data[i] {
			return false
		}
	}
	return true
}

// word is the mark's first run of fixed bytes, without leading zeros. It has at least wordBytes.
func (m mark) word() string {
	word, _, _ := strings.Cut(strings.TrimLeft(m.pattern, "\x00?"), "?")
	return word
}

// find returns the first place, at or after from, where the mark is or may be once more bytes have come.
func (m mark) find(data []byte, from int) int {
	word := m.word()
	lead := strings.Index(m.pattern, word)
	for at := from; at+lead < len(data); at++ {
		found := bytes.Index(data[at+lead:], []byte(word))
		if found < 0 {
			break
		}
		if at += found; m.fits(data[at:]) {
			return at
		}
	}
	for at := max(len(data)-len(m.pattern), from); at < len(data); at++ {
		if m.fits(data[at:]) {
			return at
		}
	}
	return len(data)
}

func startsMarkedFile(peek func(int) []byte) bool {
	head := peek(longestMark)
	return slices.ContainsFunc(marks, func(m mark) bool { return len(head) >= len(m.pattern) && m.fits(head) })
}

func startsMarkedOrTaggedFile(peek func(int) []byte) bool {
	return startsMarkedFile(peek) || string(peek(3)) == "ID3" && startsFile(peek)
}

// startsFile also knows the files that have no mark to search for, and looks past a tag of modest size.
func startsFile(peek func(int) []byte) bool {
	peek = pastTag(peek)
	return startsMarkedFile(peek) || isWAV(peek(riffHeaderBytes)) || startsMP3(peek, 0) || framingAt(peek) != nil ||
		isTransportStream(peek(sniffBytes))
}

func pastTag(peek func(int) []byte) func(int) []byte {
	return peekPast(peek, int(min(id3Size(peek(id3HeaderBytes)), inputBufferBytes)))
}

const wordBytes = 4

// sieve knows the start of every mark's word, and each pair of bytes in it.
type sieve struct {
	words []uint32
	pairs [1 << 16]bool
}

var markSieve = sync.OnceValue(func() *sieve {
	s := new(sieve)
	for _, m := range slices.Concat(marks, tagMarks) {
		word := []byte(m.word())
		s.words = append(s.words, binary.LittleEndian.Uint32(word))
		for at := range wordBytes - 1 {
			s.pairs[binary.LittleEndian.Uint16(word[at:])] = true
		}
	}
	return s
})

// unmarked returns how many of the bytes are sure to start no mark. It looks at every third pair, of
// which each word has one, and so is many times as fast as a search for each mark.
func (s *sieve) unmarked(data []byte) int {
	const stride = wordBytes - 1
	pairs, at := &s.pairs, stride-1
	for ; at+3*stride+1 <= len(data); at += 3 * stride {
		three := binary.LittleEndian.Uint64(data[at : at+8])
		if (pairs[uint16(three)] || pairs[uint16(three>>24)] || pairs[three>>48]) && s.hasWord(data[at+1-stride:at+3*stride+1]) {
			break
		}
	}
	return max(at-longestMark, 0)
}

func (s *sieve) hasWord(data []byte) bool {
	return len(data) >= wordBytes && (slices.Contains(s.words, binary.LittleEndian.Uint32(data)) || s.hasWord(data[1:]))
}
