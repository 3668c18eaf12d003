package audio

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestMP3AsItIsReallySaved(t *testing.T) {
	bare := encode(t, sweep(SampleRate, 2), "-id3v2_version 0 -write_xing 0 -b:a 32k -f mp3")
	t.Setenv("PATH", "")
	want, _ := mustDecode(t, bare, Options{})
	for name, file := range map[string][]byte{
		"two tags and padding": slices.Concat(id3Tag(9000), make([]byte, 3000), id3Tag(20), bare),
		"tags at the end":      slices.Concat(bare, []byte("APETAGEX"), make([]byte, 5000), []byte("TAG"), make([]byte, 125)),
		"a piece of a frame":   slices.Concat(bare[100:144], bare),
	} {
		got, warnings := mustDecode(t, file, Options{})
		if wantWarning(t, warnings, ""); !slices.Equal(got, want) || !Recognize(file[:4096]) {
			t.Errorf("%s: not recognised, or gave %d other samples", name, len(got))
		}
	}
}

// wantFFmpegsSamples compares MP3 files with ffmpeg's decoding of them, which is one call for all.
func wantFFmpegsSamples(t *testing.T, paths []string) {
	t.Helper()
	var inputs, outputs []string
	for i, path := range paths {
		inputs = append(inputs, "-f", "mp3", "-i", path)
		outputs = append(outputs, "-map", fmt.Sprint(i), "-f", "f32le", path+".raw")
	}
	ffmpeg(t, nil, slices.Concat(inputs, outputs)...)
	t.Setenv("PATH", "")
	for _, path := range paths {
		got, shape, err := decodeUnconverted(t, path)
		want, file := floatsOf(readFile(t, path+".raw")), readFile(t, path)
		file = file[id3Size(file):]
		if header, _ := parseMP3Header(file); header.thinning() > 1 && err == nil {
			got, want = heardPart(got, shape), heardPart(want, header.shape)
		}
		if err != nil || len(got) != len(want) {
			t.Errorf("%s: got %d samples of %d, and %v", filepath.Base(path), len(got), len(want), err)
		} else if off := relativeError(got, want); !(off < 1e-4) {
			t.Errorf("%s: the samples are off by %.2g", filepath.Base(path), off)
		}
	}
}

// heardPart returns each channel in turn at 16 kHz, without the edges, where a filter reaches past the sound.
func heardPart(samples []float32, shape layout) (heard []float32) {
	const edge = 64
	for channel := range shape.channels {
		out := newResampler(shape.rate, false).resample(newMixer(shape, channel+1).mix(samples), true)
		heard = append(heard, out[edge:len(out)-edge]...)
	}
	return heard
}

var mp3Rates = []int{44100, 48000, 32000, 22050, 24000, 16000, 11025, 12000, 8000}

func TestMP3AtEveryRate(t *testing.T) {
	const rate = 48000
	sound := noise(2 * rate)
	for i := range sound {
		sound[i] *= 0.25
		if i%2 == 1 && i > rate { // channels that are alike are coded as mid and side
			sound[i] = sound[i-1] + sound[i]/8
		}
		if i/9000%3 == 0 { // silences fill the reservoir, and bursts empty it in short blocks
			sound[i] = 0
		}
	}
	folder, arguments := t.TempDir(), []string{"-i", "-"}
	var paths []string
	for _, rate := range mp3Rates {
		for i, kilobits := range []int{8, 32, 48, 64, 160, 320} {
			path := filepath.Join(folder, fmt.Sprint(rate, "-", kilobits))
			if rate == 24000 { // ffmpeg starts a band at line 330, where LAME and the conformance streams have 332
				arguments = append(arguments, "-cutoff", "6000")
			}
			arguments = append(arguments, "-ar", fmt.Sprint(rate), "-ac", fmt.Sprint(1+i%2), "-b:a", fmt.Sprint(kilobits, "k"), "-f", "mp3", path)
			paths = append(paths, path)
		}
	}
	ffmpeg(t, wavFile(rate, 2, sound), arguments...)
	wantFFmpegsSamples(t, paths)
}

func TestHalvedMP3KeepsItsPlaceInTime(t *testing.T) {
	var paths []string
	for i, options := range []string{"-ar 48000", "-ar 48000 -write_xing 0", "-ar 44100 -write_xing 0"} {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		if err := os.WriteFile(paths[i], encode(t, sweep(SampleRate, 2), options+" -f mp3"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	wantFFmpegsSamples(t, paths)
}

// randomMP3Frame has sound side information and random data. Unlike an encoder's frames,
// these come with intensity stereo, mixed blocks, and any table or scale factor width.
func randomMP3Frame(random *rand.Rand, index int, rate int, stereoBits byte) []byte {
	mpeg1, most := rate >= 32000, 2400
	frame, granules := make([]byte, 1440), 2 // 320 kbit/s at 32 kHz
	for i := range frame {
		frame[i] = byte(random.Uint32())
	}
	copy(frame, []byte{0xff, 0xfb, 0xe8, 0x40 | stereoBits<<4})
	at := 8 * mp3HeaderBytes
	put := func(bits, value int) {
		for ; bits > 0; bits, at = bits-1, at+1 {
			frame[at/8] = frame[at/8]&^(0x80>>(at%8)) | byte(value>>(bits-1)&1)<<(7-at%8)
		}
	}
	if rate == 44100 {
		frame, frame[2], most = frame[:1044], 0xe0, 2000
	}
	if mpeg1 {
		put(20, 0)
	} else {
		frame, frame[1], granules = frame[:720], 0xf3, 1 // 160 kbit/s at 16 kHz
		put(10, 0)
	}
	table := func() int {
		return []int{0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 16, 17, 19, 24, 25}[random.IntN(19)]
	}
	for granule := index * granules; granule < (index+1)*granules; granule++ {
		blockType, mixed := []int{0, 1, 2, 2, 3}[granule%5], mpeg1 && stereoBits%2 == 0 && granule/5%2 == 0
		for channel := range 2 {
			bits, pairs, factorCode := most, 2*random.IntN(50), random.IntN(512)
			if channel == 1 && stereoBits%2 == 1 {
				bits, pairs = 200, 2
				if !mpeg1 { // Decoders differ on the positions that opt out, and without bits there are none.
					bits, factorCode = 100, factorCode%2
				}
			}
			put(12, bits)
			put(9, pairs)
			put(8, 160)
			put(map[bool]int{true: 4, false: 9}[mpeg1], factorCode)
			if put(1, min(blockType, 1)); blockType == 0 {
				put(15, table()<<10|table()<<5|table())
				at += 7 // the regions' sizes
			} else {
				put(3, blockType<<1|map[bool]int{true: 1}[mixed])
				put(10, table()<<5|table())
				at += 9 // the windows' gains
			}
			at += 1 + granules // the flags
		}
	}
	return frame
}

func TestMP3WithRareFeatures(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var paths []string
	for i := range 12 {
		var file []byte
		rate := []int{32000, 16000, 44100}[i/4]
		for index := range 60 {
			file = append(file, randomMP3Frame(random, index, rate, byte(i%4))...)
		}
		paths = append(paths, filepath.Join(folder, fmt.Sprint(rate, "-stereo-", i%4)))
		if err := os.WriteFile(paths[i], file, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	wantFFmpegsSamples(t, paths)
}

func TestBytesMissingFromAnMP3AreReported(t *testing.T) {
	file := encode(t, noise(4*SampleRate), "-ar 44100 -b:a 64k -write_xing 0 -f mp3")
	for missing := 3000; missing < 3130; missing += 11 { // short of a whole number of frames
		_, warnings := fromFileAndPipe(t, slices.Concat(file[:10_000], file[10_000+missing:]))
		wantWarning(t, warnings, "damaged")
	}
}

func TestADamagedMP3IsShortOnlyIfBytesAreMissing(t *testing.T) {
	// The frames of the silence are small, so the zeros pass for fewer than they replace.
	file := encode(t, slices.Concat(noise(2*SampleRate), make([]float32, 4*SampleRate), noise(SampleRate)), "-ar 22050 -q:a 2 -f mp3")
	clear(file[len(file)*62/100:][:2000])
	_, warnings := mustDecode(t, file, Options{})
	if wantWarning(t, warnings, "replaced by silence"); len(warnings) != 1 {
		t.Errorf("got the warnings %q", warnings)
	}
	_, warnings = mustDecode(t, file[:len(file)-3000], Options{})
	wantWarning(t, warnings, "the file lacks")
}
