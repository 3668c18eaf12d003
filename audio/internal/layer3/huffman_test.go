package layer3

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/whisper/whisper/audio/internal/bitstream"
)

func TestEveryCodeGivesItsSymbol(t *testing.T) {
	for number, book := range codeBooks {
		var next uint64
		seen, largest := map[uint64]bool{}, uint64(0)
		for entry := range strings.FieldsSeq(book) {
			symbol, _ := strconv.ParseUint(entry[:2], 16, 8)
			length, _ := strconv.ParseUint(entry[2:], 36, 8)
			seen[symbol], largest = true, max(largest, symbol&15)
			want := []uint64{symbol >> 4, symbol & 15}
			c := channel{granule: &granule{regionEnds: [3]int{2, 2, 2}, tables: [3]int{number}, quadTable: firstQuadTable}}
			if number >= firstQuadTable {
				want, c.granule = []uint64{symbol >> 3, symbol >> 2 & 1, symbol >> 1 & 1, symbol & 1}, &granule{quadTable: number}
			}
			var b bitstream.Reader
			b.Reset(binary.BigEndian.AppendUint64(nil, next<<32)) // the signs and escapes are zeros
			c.readLines(&b, 64, lines)
			for i, value := range want {
				if math.Abs(float64(c.spectrum[i])-math.Pow(float64(value), 4.0/3)) > 1e-4 {
					t.Errorf("table %d: %s gives %v", number, entry, c.spectrum[:len(want)])
				}
			}
			next += 1 << (32 - length)
		}
		if square := (largest + 1) * (largest + 1); next != 1<<32 || number < firstQuadTable && len(seen) != int(square) {
			t.Errorf("table %d is not a complete code: %d symbols fill %#x", number, len(seen), next)
		}
	}
}
