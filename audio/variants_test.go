package audio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mewkiz/flac"
	"github.com/mewkiz/flac/frame"
	"github.com/mewkiz/flac/meta"

	"github.com/whisper/whisper/internal/testenv"
)

// decodeVariant saves a file, which must be recognised, and decodes it without converting.
func decodeVariant(t *testing.T, file []byte, rate, channels int) (samples []float32, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "variant")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	samples, shape, err := decodeUnconverted(t, path)
	if err != nil || !Recognize(peekInto(file)(4096)) {
		t.Fatalf("not recognised, or %v", err)
	}
	if shape.rate != rate || shape.channels != channels || len(samples) == 0 {
		t.Fatalf("got %d samples of %+v, want %d channels at %d Hz", len(samples), shape, channels, rate)
	}
	return samples, path
}

func wantSamples(t *testing.T, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d samples, want %d", len(got), len(want))
	}
	if difference := relativeError(got, want); !(difference <= tolerance) {
		t.Errorf("the samples are off by %.2g, which is more than %g", difference, tolerance)
	}
}

func TestVariantsThatFFmpegWrites(t *testing.T) {
	const mp3, rounding = 0.002, 1e-5
	speech, _ := mustDecode(t, readFile(t, testenv.Sample(t, "hello.wav")), Options{})
	for _, test := range []struct {
		rate, channels int
		options        string
		tolerance      float64
	}{
		{11025, 1, "-c:a pcm_u8 -f wav", 0},
		{22050, 2, "-metadata title=Odd -write_peak on -f wav", 0},
		{44100, 1, "-c:a pcm_s24le -write_bext 1 -f wav", 0},
		{192000, 1, "-c:a pcm_s24le -f wav", 0},
		{48000, 2, "-c:a pcm_s32le -f wav", 0},
		{44100, 1, "-c:a pcm_f32le -f wav", 0},
		{48000, 2, "-c:a pcm_f64le -f wav", 0},
		{8000, 3, "-c:a pcm_s64le -f wav", 1e-6},
		{8000, 1, "-c:a pcm_mulaw -f wav", 0},
		{44100, 1, "-sample_fmt s16 -f flac", 0},
		{44100, 2, "-sample_fmt s32 -compression_level 12 -f flac", 0},
		{44100, 2, "-sample_fmt s16 -ch_mode left_side -lpc_type fixed -f flac", 0},
		{44100, 2, "-sample_fmt s16 -ch_mode right_side -frame_size 1000 -f flac", 0},
		{48000, 2, "-sample_fmt s16 -ch_mode mid_side -seekable 0 -f flac", 0}, // no length in the header
		{44100, 3, "-sample_fmt s16 -f flac", 0},
		{44100, 6, "-sample_fmt s16 -f flac", 0},
		{32000, 1, "-f mp3", mp3},
		{32000, 1, "-write_xing 0 -f mp3", mp3},
		{16000, 1, "-q:a 5 -f mp3", mp3},
		{8000, 2, "-f mp3", mp3},
		{22050, 1, "-c:a libvorbis -f ogg", rounding},
		{44100, 2, "-c:a libvorbis -q:a 10 -f ogg", rounding},
		{48000, 3, "-c:a libvorbis -q:a -1 -f ogg", rounding},
		{48000, 6, "-c:a libvorbis -f ogg", rounding},
		{48000, 1, "-aac_pns 0 -f ipod", rounding},
		{44100, 2, "-aac_pns 0 -b:a 32k -f ipod", rounding},
		{44100, 2, exactAAC + "-aac_ms 1 -f ipod", rounding},
		{16000, 4, exactAAC + "-f ipod", rounding},
		{16000, 5, exactAAC + "-f ipod", rounding},
		{16000, 6, exactAAC + "-f ipod", rounding},
		{44100, 2, "-f aiff", 0},
	} {
		t.Run(fmt.Sprint(test.rate, " ", test.channels, " ", test.options), func(t *testing.T) {
			// Each channel has its own delay, so that none can pass for another.
			options := fmt.Sprintf("-af aresample=%d,pan=%dc%s,adelay=0|3|7|11|17|23 %s", test.rate, test.channels,
				strings.Join([]string{"|c0=c0", "|c1=c0", "|c2=c0", "|c3=c0", "|c4=c0", "|c5=c0"}[:test.channels], ""), test.options)
			got, path := decodeVariant(t, encode(t, speech[:2*SampleRate], options), test.rate, test.channels)
			wantSamples(t, got, ffmpegSamples(t, path), test.tolerance)
		})
	}
}

// libopus at 16 kHz keeps every third sample, and for wideband packets that is all that it does.
func TestOpusGivesTheSamplesOfLibopus(t *testing.T) {
	speech, _ := mustDecode(t, readFile(t, testenv.Sample(t, "hello.wav")), Options{})
	for _, test := range []struct {
		channels int
		options  string
	}{
		{1, "-b:a 32k"}, {1, "-b:a 96k"}, {1, "-b:a 8k"}, {1, "-frame_duration 2.5"}, {1, "-frame_duration 10"}, {1, "-frame_duration 60"}, {2, "-b:a 96k"},
	} {
		t.Run(fmt.Sprint(test.channels, " ", test.options), func(t *testing.T) {
			options := fmt.Sprintf("-ar 48000 -ac %d -cutoff 8000 -application lowdelay %s -f opus", test.channels, test.options)
			got, path := decodeVariant(t, encode(t, speech[:2*SampleRate], options), SampleRate, test.channels)
			var want []float32
			for frames := range slices.Chunk(floatsOf(ffmpeg(t, nil, "-request_sample_fmt", "flt", "-c:a", "libopus", "-i", path, "-f", "f32le", "-")), 3*test.channels) {
				want = append(want, frames[:test.channels]...)
			}
			wantSamples(t, got, want, 1e-4)
		})
	}
}

// integers returns loud samples of a depth, and what they stand for.
func integers(count, bits int) (values []int64, samples []float32) {
	for _, sample := range noise(count) {
		value := int64(math.Ldexp(math.Sin(40*float64(sample))*0.999, bits-1))
		values, samples = append(values, value), append(samples, float32(math.Ldexp(float64(value), 1-bits)))
	}
	return values, samples
}

// wavVariant describes a WAV file by the fields in which writers differ.
type wavVariant struct {
	rate, channels int
	bits, width    int // a sample's depth, and its bytes
	frameBytes     int // what the header says, if it is wrong
	float, low     bool
	bigEndian      bool
	extra          []byte // what follows the format's 16 bytes
	extensible     bool
	// beyondFFmpeg says that it refuses or misreads the file.
	beyondFFmpeg bool
}

func (v wavVariant) write(frames int) (file []byte, samples []float32) {
	name, order := "RIFF", binary.ByteOrder(binary.LittleEndian)
	if v.bigEndian {
		name, order = "RIFX", binary.BigEndian
	}
	pack := func(fields ...any) (data []byte) {
		for _, field := range fields {
			data, _ = binary.Append(data, order, field)
		}
		return data
	}
	chunk := func(name string, body []byte) []byte {
		return pack([]byte(name), uint32(len(body)), body, make([]byte, len(body)%2))
	}
	var data []byte
	values, samples := integers(frames*v.channels, v.bits)
	for i, value := range values {
		if v.float {
			value = int64(math.Float32bits(samples[i]))
		} else if !v.low {
			value <<= 8*v.width - v.bits
		}
		if v.width == 1 {
			value += 128
		}
		sample := binary.LittleEndian.AppendUint64(nil, uint64(value))[:v.width]
		if v.bigEndian {
			slices.Reverse(sample)
		}
		data = append(data, sample...)
	}
	tag, extra := 1, v.extra
	if v.float {
		tag = 3
	}
	if v.extensible {
		tag, extra = extensibleTag, pack(uint16(22), uint16(v.bits), uint32(0), uint32(tag), uint16(0), uint16(16), []byte("\x80\x00\x00\xaa\x00\x38\x9b\x71"))
	}
	frameBytes, bits := cmp.Or(v.frameBytes, v.channels*v.width), v.bits
	if v.extensible && !v.low {
		bits = 8 * v.width
	}
	format := pack(uint16(tag), uint16(v.channels), uint32(v.rate), uint32(v.rate*frameBytes), uint16(frameBytes), uint16(bits), extra)
	return chunk(name, slices.Concat([]byte("WAVE"), chunk("fmt ", format), chunk("data", data))), samples
}

func TestWAVHeaderVariants(t *testing.T) {
	for name, v := range map[string]wavVariant{
		"16-byte format":            {rate: 44100, channels: 1, bits: 8, width: 1},
		"18-byte format":            {rate: 44100, channels: 2, bits: 16, width: 2, extra: []byte{0, 0}},
		"bytes after the format":    {rate: 44100, channels: 1, bits: 16, width: 2, extra: append([]byte{22}, make([]byte, 23)...)},
		"floats, not extensible":    {rate: 44100, channels: 2, bits: 32, width: 4, float: true, extra: []byte{0, 0}},
		"an odd number of bytes":    {rate: 44100, channels: 1, bits: 24, width: 3},
		"a wrong frame size":        {rate: 8000, channels: 3, bits: 24, width: 3, frameBytes: 4},
		"5 bits":                    {rate: 8000, channels: 5, bits: 5, width: 1},
		"12 bits":                   {rate: 8000, channels: 4, bits: 12, width: 2},
		"20 bits":                   {rate: 1234, channels: 1, bits: 20, width: 3},
		"20 valid bits of 24":       {rate: 48000, channels: 2, bits: 20, width: 3, extensible: true},
		"24 valid bits of 32":       {rate: 48000, channels: 2, bits: 24, width: 4, extensible: true, beyondFFmpeg: true},
		"24 low bits":               {rate: 48000, channels: 2, bits: 24, width: 4, low: true, beyondFFmpeg: true},
		"24 low bits, extensible":   {rate: 48000, channels: 2, bits: 24, width: 4, low: true, extensible: true, beyondFFmpeg: true},
		"36 bits":                   {rate: 8000, channels: 3, bits: 36, width: 5, beyondFFmpeg: true},
		"45 bits":                   {rate: 8000, channels: 3, bits: 45, width: 6, beyondFFmpeg: true},
		"53 bits":                   {rate: 8000, channels: 3, bits: 53, width: 7, beyondFFmpeg: true},
		"big-endian 24 bits":        {rate: 8000, channels: 3, bits: 24, width: 3, bigEndian: true, beyondFFmpeg: true},
		"big-endian and extensible": {rate: 44100, channels: 1, bits: 32, width: 4, bigEndian: true, extensible: true, beyondFFmpeg: true},
		"big-endian floats":         {rate: 44100, channels: 2, bits: 32, width: 4, bigEndian: true, float: true, beyondFFmpeg: true},
	} {
		for _, frames := range []int{1, 441} {
			t.Run(fmt.Sprint(name, " ", frames), func(t *testing.T) {
				file, want := v.write(frames)
				got, path := decodeVariant(t, file, v.rate, v.channels)
				tolerance := 0.0
				if v.width > 4 { // only the top 24 bits are read
					tolerance = 1e-6
				}
				if wantSamples(t, got, want, tolerance); !v.beyondFFmpeg && frames > 1 {
					wantSamples(t, got, ffmpegSamples(t, path), 0)
				}
			})
		}
	}
}

func TestWAVThatIsCutOff(t *testing.T) {
	file, want := wavVariant{rate: 44100, channels: 1, bits: 32, width: 4, extensible: true}.write(441)
	header := len(file) - 4*len(want)
	got, _ := decodeVariant(t, file[:header+4*236+1], 44100, 1)
	wantSamples(t, got, want[:236], 0)
	for _, length := range []int{riffHeaderBytes + 1, header - chunkHeaderBytes, header - 1} {
		_, _, err := decodeAll(t, bytes.NewReader(file[:length]), Options{})
		wantError(t, err, "the header ends without a data chunk")
	}
}

func TestSPHERE(t *testing.T) {
	sound := sweep(8000, 1)
	header := "NIST_1A\n   1024\nsample_count -i 4000\nsample_n_bytes -i 2\nchannel_count -i 2\n" +
		"sample_byte_format -s2 01\nsample_rate -i 8000\nsample_coding -s3 pcm\nend_head\n"
	got, _ := decodeVariant(t, append(fmt.Appendf(nil, "%-1024s", header), int16Bytes(sound)...), 8000, 2)
	wantSamples(t, got, sound, 0)
}

// TestFLACVariants covers what the format allows, and ffmpeg does not write.
func TestFLACVariants(t *testing.T) {
	const block, blocks, rate, escape = 256, 3, 44100, 15
	rice := func(order int, partitions ...frame.RicePartition) *frame.RiceSubframe {
		return &frame.RiceSubframe{PartOrder: order, Partitions: partitions}
	}
	for name, test := range map[string]struct {
		bits    int
		header  frame.SubHeader
		silence int // at the start of each block
	}{
		"8 bits":      {8, frame.SubHeader{Pred: frame.PredVerbatim}, 0},
		"12 bits":     {12, frame.SubHeader{Pred: frame.PredFIR, Order: 1, CoeffPrec: 4, CoeffShift: 3, Coeffs: []int32{5}, RiceSubframe: rice(0, frame.RicePartition{Param: 10})}, 0},
		"wasted bits": {16, frame.SubHeader{Pred: frame.PredVerbatim, Wasted: 5}, 0},
		"a partition of no bits": {16, frame.SubHeader{
			Pred: frame.PredFixed, RiceSubframe: rice(1, frame.RicePartition{Param: escape}, frame.RicePartition{Param: escape, EscapedBitsPerSample: 16}),
		}, block / 2},
		"a prediction of more than 32 bits": {24, frame.SubHeader{
			Pred: frame.PredFIR, Order: 2, CoeffPrec: 15, CoeffShift: 14, Coeffs: []int32{16383, -16000},
			ResidualCodingMethod: frame.ResidualCodingMethodRice2, RiceSubframe: rice(0, frame.RicePartition{Param: 23}),
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var file bytes.Buffer
			info := meta.StreamInfo{BlockSizeMin: block, BlockSizeMax: block, SampleRate: rate, NChannels: 2, BitsPerSample: uint8(test.bits), NSamples: blocks * block}
			encoder, err := flac.NewEncoder(&file, &info)
			if err != nil {
				t.Fatal(err)
			}
			encoder.EnablePredictionAnalysis(false)
			values, want := integers(2*blocks*block, test.bits-int(test.header.Wasted))
			for start := 0; start < len(values); start += 2 * block {
				clear(values[start : start+2*test.silence])
				clear(want[start : start+2*test.silence])
				next := frame.Frame{Header: frame.Header{HasFixedBlockSize: true, BlockSize: block, SampleRate: rate, Channels: frame.ChannelsLR, BitsPerSample: info.BitsPerSample}}
				for channel := range 2 {
					samples := make([]int32, block)
					for i := range samples {
						samples[i] = int32(values[start+2*i+channel] << test.header.Wasted)
					}
					next.Subframes = append(next.Subframes, &frame.Subframe{SubHeader: test.header, Samples: samples, NSamples: block})
				}
				if err := encoder.WriteFrame(&next); err != nil {
					t.Fatal(err)
				}
			}
			got, path := decodeVariant(t, file.Bytes(), rate, 2)
			wantSamples(t, got, want, 0)
			wantSamples(t, got, ffmpegSamples(t, path), 0)
		})
	}
}

// Two channels of 32 bits differ by 33, which neither ffmpeg 5 nor the encoder above can write.
func TestFLACOf32Bits(t *testing.T) {
	const block, firstOrder, escape = 192, 9, 31
	var file []byte
	at := 0
	put := func(bits int, value int64) {
		for ; bits > 0; bits, at = bits-1, at+1 {
			file = append(file, make([]byte, at/8+1-len(file))...)
			file[at/8] |= byte(value>>(bits-1)&1) << (7 - at%8)
		}
	}
	var want []float32
	for number, code := range []int64{1, 8, 9, 10} { // left and right, left and side, side and right, mid and side
		var channels [2][block]int64
		for i := range block {
			left := int64(math.MaxInt32 * math.Cos(float64(i)/9))
			right := -left * 7 / 8
			pair := [][2]int64{{left, right}, {left, left - right}, {left - right, right}, {(left + right) >> 1, left - right}}[number]
			channels[0][i], channels[1][i] = pair[0], pair[1]
			want = append(want, float32(left)/(1<<31), float32(right)/(1<<31))
		}
		start := len(file)
		put(40, 0xfff8100e00|code<<12|int64(number))
		put(8, int64(flacHeaderChecksum.of(file[start:])))
		for channel, samples := range channels {
			put(8, firstOrder<<1)
			put([][2]int{{32, 32}, {32, 33}, {33, 32}, {32, 33}}[number][channel], samples[0])
			put(16, 1<<14|escape<<5|31) // one partition of plain differences
			for i := 1; i < block; i++ {
				put(31, samples[i]-samples[i-1])
			}
		}
		put(-at&7, 0)
		put(16, int64(flacFrameChecksum.of(file[start:])))
	}
	header := binary.BigEndian.AppendUint64([]byte("fLaC\x80\x00\x00\x22\x00\xc0\x00\xc0\x00\x00\x00\x00\x00\x00"), 48000<<44|1<<41|31<<36|4*block)
	t.Setenv("PATH", "")
	got, _ := decodeVariant(t, slices.Concat(header, make([]byte, 16), file), 48000, 2)
	wantSamples(t, got, want, 0)
}
