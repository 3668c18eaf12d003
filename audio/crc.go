package audio

import "encoding/binary"

// checksum is a CRC that starts from zero and takes the high bit first, which the
// standard library lacks. It works at the top of 32 bits.
type checksum struct {
	width int
	// tables[k] has the checksum of each byte with k zeros after it.
	tables [8][256]uint32
}

var (
	flacHeaderChecksum = newChecksum(8, 0x07)
	flacFrameChecksum  = newChecksum(16, 0x8005)
	oggChecksum        = newChecksum(32, 0x04c11db7)
)

func newChecksum(width int, polynomial uint32) *checksum {
	c := &checksum{width: width}
	for i := range 256 {
		rest := uint32(i) << 24
		for k := range c.tables {
			for range 8 {
				rest = rest<<1 ^ rest>>31*(polynomial<<(32-width))
			}
			c.tables[k][i] = rest
		}
	}
	return c
}

func (c *checksum) of(parts ...[]byte) (sum uint32) {
	t := &c.tables
	for _, part := range parts {
		for ; len(part) >= 8; part = part[8:] {
			sum ^= binary.BigEndian.Uint32(part)
			sum = t[3][part[4]] ^ t[2][part[5]] ^ t[1][part[6]] ^ t[0][part[7]] ^
				(t[7][sum>>24] ^ t[6][byte(sum>>16)] ^ (t[5][byte(sum>>8)] ^ t[4][byte(sum)]))
		}
		for _, b := range part {
			sum = sum<<8 ^ t[0][byte(sum>>24)^b]
		}
	}
	return sum >> (32 - c.width)
}
