// Package celt decodes Opus packets of the usual kind, one mono frame of the CELT layer
// (RFC 6716, section 4.3), to 16 kHz. It gives the samples of libopus at that rate, which
// drops the lines above 8 kHz and keeps every third sample.
//
// A frame has each band's energy, and its shape as a vector of pulses. How many bits each
// gets follows from the frame's size. The inverse transform is done as small matrix products.
package celt

import "math"

const (
	// Rate is that of the samples.
	Rate = 16000
	// decimation is how many samples at the codec's own rate make one at Rate.
	decimation = 3

	bands = 21
	// heardBands are those below 8 kHz.
	heardBands = 17
	// A frame is 2^scale short blocks long.
	shortBlock, maxScale = 120, 3
	maxFrame             = shortBlock << maxScale
	maxFrameBytes        = 1275

	// bit is one bit, in the eighths that budgets are counted in.
	bit = 8
	// noEnergy is the level of a band that is not coded. Levels are logarithms to the base 2.
	noEnergy = -28
)

// Decodes reports whether a packet is one that a Decoder takes.
func Decodes(packet []byte) bool {
	const celtOnly, stereoOrSeveralFrames = 0x80, 0x07
	return len(packet) > 2 && len(packet) <= 1+maxFrameBytes && packet[0]&(celtOnly|stereoOrSeveralFrames) == celtOnly
}

// Decoder decodes the packets of one stream in turn.
type Decoder struct {
	*tables
	frame
	coder rangeCoder
	// levels are the bands' in this frame, and earlier those in the two before.
	levels  [bands]float32
	earlier [2][bands]float32
	seed    uint32

	shapes    shapes
	synthesis synthesis
	work      *workspace
}

// frame is what a frame says before its shapes.
type frame struct {
	scale, end int // end is how many bands it has
	// transient says that it is transformed in short blocks.
	silent, transient bool
	pitch             pitchFilter
	spread            int
	// resolution is how many times each band's blocks are joined, or if negative, halved.
	resolution [bands]int8
	allocation
}

// NewDecoder returns a Decoder at the start of a stream.
func NewDecoder() *Decoder {
	d := &Decoder{tables: constants(), work: new(workspace)}
	for i := range bands {
		d.earlier[0][i], d.earlier[1][i] = noEnergy, noEnergy
	}
	return d
}

// Decode fills dst, which has the packet's length, with its samples. The packet must be one that
// Decodes accepts. Whatever else it holds is a frame, so damage does not show.
func (d *Decoder) Decode(dst []float32, packet []byte) {
	d.frame = frame{scale: int(packet[0] >> 3 & 3), end: [4]int{13, 17, 19, 21}[packet[0]>>5&3]}
	r := &d.coder
	r.reset(packet[1:])
	if d.silent = r.flag(15); d.silent {
		r.taken += r.left()
	}
	d.readPitch()
	d.transient = d.scale > 0 && r.left() >= 3 && r.flag(3)
	d.readCoarseLevels()
	d.readResolutions()
	if d.spread = 2; r.left() >= 4 {
		d.spread = r.symbol([]uint8{25, 23, 2, 0}, 5)
	}
	d.allocate()
	d.readFineLevels()
	d.readShapes()
	refill := d.refillBits > 0 && r.bits(1) == 1
	d.readLastLevelBits()
	if refill {
		d.refill()
	}
	d.synthesize(dst, d.spectrum())
	d.rememberLevels()
	d.seed = r.width
}

func (d *Decoder) readPitch() {
	r := &d.coder
	if r.left() < 16 || !r.flag(1) {
		return
	}
	octave := int(r.uniform(6))
	d.pitch.period = 16<<octave + r.bits(4+octave) - 1
	gain, set := 3*float32(r.bits(3)+1)/32, 0
	if r.left() >= 2 {
		set = r.symbol([]uint8{2, 1, 0}, 2)
	}
	for i, tap := range pitchTaps[set] {
		d.pitch.taps[i] = gain * tap
	}
}

func (d *Decoder) readResolutions() {
	r, changes := &d.coder, resolutionChanges[d.scale][:4]
	rarity, later := 4, 5
	if d.transient {
		changes, rarity, later = resolutionChanges[d.scale][4:], 2, 4
	}
	reserved := 0
	if d.scale > 0 && r.left() > rarity {
		reserved = 1
	}
	var changed, ever int8
	for i := range d.end {
		if r.left()-reserved >= rarity && r.flag(rarity) {
			changed, ever = 1-changed, 1
		}
		d.resolution[i], rarity = changed, later
	}
	if reserved > 0 && changes[ever] != changes[2+ever] && r.flag(1) {
		changes = changes[2:]
	}
	for i := range d.end {
		d.resolution[i] = changes[d.resolution[i]]
	}
}

// spectrum gives the heard bands' shapes their levels, and returns their lines.
func (d *Decoder) spectrum() []float32 {
	if d.silent {
		return nil
	}
	end := min(d.end, heardBands)
	for i := range end {
		scale(d.band(i), exp2(min(d.levels[i]+meanLevels[i], 32)))
	}
	return d.shapes.lines[:edges[end]<<d.scale]
}

func (d *Decoder) band(i int) []float32 {
	return d.shapes.lines[edges[i]<<d.scale : edges[i+1]<<d.scale]
}

func width(band int) int { return edges[band+1] - edges[band] }

func scale(values []float32, factor float32) {
	for i := range values {
		values[i] *= factor
	}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// exp2 is 2 to the power x, for x up to 127. It is 0 far below anything that is heard.
func exp2(x float32) float32 {
	if x < -50 {
		return 0
	}
	whole := int32(x+64.5) - 64
	x -= float32(whole)
	series := 1 + x*(0.693146967+x*(0.240221197+x*(0.0555071328+x*(0.0096755415+x*0.0013276472))))
	return series * math.Float32frombits(uint32(whole+127)<<23)
}
