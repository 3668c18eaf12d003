package audio

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const dvd = "-f lavfi -i color=size=32x32:rate=25:duration=3 -ar 48000 -f vob -c:a "

func junk(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestJoinedStreamsWithoutHeadersAreReadWhole(t *testing.T) {
	const ac3, dts = "-ar 44100 -f ac3", "-ar 48000 -strict -2 -f dts"
	for _, formats := range [][]string{
		{"-f adts", ac3, "-f adts"},
		{"-f wv", "-f wv", "-ac 6 -f wv"},
		{"-ar 44100 -f mp2", "-ar 48000 -f eac3", "-id3v2_version 0 -f mp3"},
		{dts, "-f mp2", "-c:a aac -f mpegts"},
		{"-f mp3", ac3, dvd + "mp2"},
		{dvd + "ac3", "-f adts", dts},
		{"-f opus", "-f wv", "-f wav"},
		{"-f wav", ac3, "-f wv"},
	} {
		t.Run(formats[0]+", "+formats[1], func(t *testing.T) {
			var file []byte
			for _, format := range formats {
				file = append(file, encode(t, beep(3), format)...)
			}
			got, warnings := fromFileAndPipe(t, file)
			wantWarning(t, warnings, "")
			wantSoundAt(t, got, 1, 4.05, 7.1)
		})
	}
}

func TestAnEndThatIsNotDecodedIsAnError(t *testing.T) {
	memo := encode(t, slices.Concat(beep(6), noise(4*SampleRate)), "-movflags faststart -f ipod")
	foreign := encode(t, slices.Concat(beep(6), noise(4*SampleRate)), "-profile:a aac_main -movflags faststart -f ipod")
	aac := encode(t, beep(3), "-f adts")
	quiet := len(encode(t, beep(6), "-movflags faststart -f ipod")) + 1000
	for want, file := range map[string][]byte{
		"another takes over":            slices.Concat(encode(t, beep(3), dvd+"ac3"), encode(t, beep(3), dvd+"mp2")),
		"another format is joined on":   slices.Concat(encode(t, beep(3), "-f flac"), encode(t, beep(3), "-ar 48000 -f ac3")),
		"the rest is damaged":           slices.Concat(aac, junk(2*len(aac))),
		"the rest of the aac audio":     slices.Concat(memo[:quiet], junk(len(memo)-quiet)),
		"ffmpeg cannot decode the rest": slices.Concat(foreign[:quiet], junk(len(foreign)-quiet)),
	} {
		for _, source := range []io.Reader{saved(t, "input", file), trickle(file)} {
			got, _, err := decodeAll(t, source, Options{})
			wantError(t, err, want)
			wantError(t, err, "nothing could be read from "+clock(plainLayout(SampleRate, 1).duration(int64(len(got)))).String()[:2])
			wantSoundAt(t, got[:min(len(got), 3*SampleRate)], 1)
		}
	}
}

func TestTagsPaddingCutsAndPassingDamageAreNoLoss(t *testing.T) {
	aac := encode(t, beep(3), "-f adts")
	memo := encode(t, noise(20*SampleRate), "-movflags faststart -f ipod")
	scarred := slices.Clone(memo)
	copy(scarred[len(memo)/3:], junk(len(memo)/3))
	for what, file := range map[string][]byte{
		"a tag":          slices.Concat(aac, []byte("APETAGEX"), junk(2*len(aac))),
		"padding":        slices.Concat(aac, make([]byte, 2*len(aac))),
		"damage midway":  slices.Concat(aac, junk(2*len(aac)), aac),
		"a cut stream":   aac[:len(aac)/2],
		"a cut file":     memo[:len(memo)/2],
		"a scarred file": scarred,
		"two languages":  encode(t, beep(3), dvd+"ac3 -map 0 -map 0 -map 1"),
	} {
		for _, source := range []io.Reader{saved(t, "input", file), trickle(file)} {
			if _, _, err := decodeAll(t, source, Options{}); err != nil {
				t.Errorf("%s: %v", what, err)
			}
		}
	}
}

func TestMuchDamageDoesNotHideTheCut(t *testing.T) {
	file := encode(t, noise(10*SampleRate), "-f flac")
	for at := 20_000; at < len(file); at += 10_000 {
		file[at] ^= 0xff
	}
	for _, source := range []io.Reader{saved(t, "input", file[:len(file)*9/10]), trickle(file[:len(file)*9/10])} {
		_, warnings, err := decodeAll(t, source, Options{})
		if wantWarning(t, warnings, "not listed"); err != nil || !strings.Contains(warnings[len(warnings)-1], "cut off") {
			t.Errorf("got %q and %v", warnings, err)
		}
	}
}
