package matroska

import (
	"cmp"
	"strings"
	"time"

	"github.com/whisper/whisper/audio/internal/media"
)

var codecNames = map[string]string{
	"A_OPUS": "opus", "A_VORBIS": "vorbis", "A_AAC": "aac", "A_FLAC": "flac", "A_ALAC": "alac", "A_PCM": "pcm", "A_MPEG": "mpeg",
	"A_AC3": "ac3", "A_EAC3": "eac3", "A_DTS": "dts", "A_TRUEHD": "truehd", "A_MLP": "mlp",
}

// track is what a block's track number stands for.
type track struct {
	audio   int // from 0, or -1
	picture bool
	delay   time.Duration
}

func (e element) text() string {
	text, _, _ := strings.Cut(string(e), "\x00")
	return text
}

func (r *Reader) readTracks(list element) {
	const pictures, sound = 1, 2
	for id, entry := range list.children() {
		if id != idTrackEntry || len(r.tracks) > maxTracks {
			continue
		}
		kind, number := entry.find(idTrackType).number(0), entry.find(idTrackNumber).number(0)
		if _, taken := r.tracks[number]; taken {
			continue
		}
		t := track{audio: -1, picture: kind == pictures, delay: media.Time(entry.find(idCodecDelay).number(0), 1e9)}
		if kind == sound {
			t.audio, r.described = len(r.described), append(r.described, describe(entry))
		}
		r.tracks[number] = t
	}
}

func describe(entry element) media.Track {
	family, _, _ := strings.Cut(entry.find(idCodec).text(), "/")
	t := media.Track{
		Codec: cmp.Or(codecNames[family], "unknown"), Setup: [][]byte{entry.find(idCodecPrivate)},
		Channels: int(min(max(entry.find(idAudio).find(idChannels).number(1), 0), 255)),
		Language: cmp.Or(entry.find(idLanguage).text(), "eng"), Title: entry.find(idName).text(),
		Default: entry.find(idDefault).number(1) != 0, Aside: entry.find(idOriginal).number(1) == 0,
	}
	for _, flag := range []int64{idHearingImpaired, idVisualImpaired, idTextDescriptions, idCommentary} {
		t.Aside = t.Aside || entry.find(flag).number(0) != 0
	}
	if t.Codec == "vorbis" {
		t.Setup = unlace(t.Setup[0], xiphLacing)
	}
	if entry.find(idContentEncodings) != nil || entry.find(idTrackScale).float(1) != 1 {
		t.Codec = "packed or encrypted"
	}
	return t
}
