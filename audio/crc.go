package audio

// checksum is a CRC that starts from zero and takes the high bit first, which the
// standard library lacks. It works at the top of 32 bits.
type checksum struct {
	width int
	table [256]uint32
}

var (
	flacHeaderChecksum = newChecksum(8, 0x07)
	flacFrameChecksum  = newChecksum(16, 0x8005)
	oggChecksum        = newChecksum(32, 0x04c11db7)
)

func newChecksum(width int, polynomial uint32) *checksum {
	c := &checksum{width: width}
	for i := range c.table {
		rest := uint32(i) << 24
		for range 8 {
			rest = rest<<1 ^ rest>>31*(polynomial<<(32-width))
		}
		c.table[i] = rest
	}
	return c
}

func (c *checksum) of(parts ...[]byte) (sum uint32) {
	for _, part := range parts {
		for _, b := range part {
			sum = sum<<8 ^ c.table[byte(sum>>24)^b]
		}
	}
	return sum >> (32 - c.width)
}
