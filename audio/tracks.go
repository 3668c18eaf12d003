package audio

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
)

// track is an audio track as ffmpeg describes it.
type track struct {
	stream, programme              int
	language, codec, layout, title string
	details                        string // the rest of its line, which ends with its dispositions
}

var (
	// Titles that name what a recorder listened to, what is said about a film, and languages.
	sourceTitle = regexp.MustCompile(`(?im)\b(mic|mi[ck]r[oó](ph|f)\w+|desktop|headset|discord|webcam|(system|game|screen)([ -]?(audio|sounds?|capture)|$))\b`)
	asideTitle  = regexp.MustCompile(`(?i)[ck]omm?ent|de[sz][ck]ri[pb]|impaired|\b(AD|DVS)\b`)
	dubTitle    = regexp.MustCompile(`(?i)\b(dub(bed)?|original|english|french|fran[cç]ais|german|deutsch|spanish|espa[nñ]ol|castellano|latino|` +
		`italiano?|portugu[eê]se?|dutch|polish|russian|turkish|arabic|hindi|japanese|korean|chinese|mandarin|cantonese)\b`)

	asideDisposition = regexp.MustCompile(`\((comment|visual impaired|hearing impaired|descriptions|dub|karaoke|clean effects)\)`)
	layoutNumbers    = regexp.MustCompile(`^(\d+)(?:\.(\d))?(?:\.(\d))?`)
	withoutCentre    = regexp.MustCompile(`^(2\.1|quad|3\.0\(back|6\.[01]\(front|cube|ambisonic)`)

	// cinemaCodecs carry the finished mixes of discs and broadcasts. No recorder writes them.
	cinemaCodecs = []string{"ac3", "eac3", "dts", "truehd", "mlp", "aac_latm", "pcm_dvd", "pcm_bluray"}
)

// channels is 0 for a track of which ffmpeg has found no sound, or that it cannot decode.
func (t track) channels() (count int) {
	if t.codec == "none" || t.codec == "apple_apac" || t.layout == "" {
		return 0
	}
	if numbers := layoutNumbers.FindStringSubmatch(t.layout); numbers != nil {
		for _, number := range numbers[1:] {
			n, _ := strconv.Atoi(number)
			count += n
		}
		return count
	}
	name, _, _ := strings.Cut(t.layout, "(")
	return cmp.Or(map[string]int{"mono": 1, "stereo": 2, "downmix": 2, "quad": 4, "hexagonal": 6}[name], 8)
}

// spoken is the track's language in one spelling, or "" if it has none.
func (t track) spoken() string {
	code, _, _ := strings.Cut(t.language, ",") // a broadcast may give one for each channel
	tag, err := language.All.Parse(code)
	if base, confidence := tag.Base(); err == nil && confidence == language.Exact {
		return base.String()
	}
	if code == "und" || code == "unk" {
		return ""
	}
	return code
}

func (t track) isAside() bool { return asideDisposition.MatchString(t.details) }

// rank orders tracks by their claim to be the main one.
func (t track) rank() (rank int) {
	for _, claim := range []bool{t.channels() > 0, strings.Contains(t.details, "(default)"), !t.isAside() && !asideTitle.MatchString(t.title)} {
		if rank *= 2; claim {
			rank++
		}
	}
	return rank<<16 + t.channels()
}

// difference says why a track is to be heard in place of the main one, or is "" if it belongs with it.
func (t track) difference(main track, container string) string {
	recorded := sourceTitle.MatchString(t.title) || sourceTitle.MatchString(main.title)
	ours, theirs := t.spoken(), main.spoken()
	switch {
	case t.channels() == 0:
		return "has no sound that can be decoded"
	case t.programme != main.programme:
		return "belongs to another programme"
	case ours != theirs && (!recorded || ours != "" && theirs != ""):
		return "is tagged with another language"
	case t.isAside() || main.isAside():
		return "is marked as an alternative"
	case recorded:
		return ""
	case asideTitle.MatchString(t.title + main.title):
		return "is titled as an alternative"
	case !strings.EqualFold(dubTitle.FindString(t.title), dubTitle.FindString(main.title)):
		return "is titled as another language"
	case container == "mpeg" || slices.Contains(cinemaCodecs, t.codec) || slices.Contains(cinemaCodecs, main.codec),
		t.channels() != main.channels() && min(t.channels(), main.channels()) >= 2: // surround and its downmix
		return "is another finished mix"
	}
	return ""
}

// selection is the tracks to decode.
type selection struct {
	numbers []int // from 1
	tracks  []track
	// wide, if not 0, is how many channels a track is decoded to whose layout may change.
	// ffmpeg would otherwise fold all that follows into the first layout.
	wide   int
	notice string
}

func (s selection) arguments() (arguments []string) {
	for _, number := range s.numbers {
		arguments = append(arguments, "-map", fmt.Sprint("0:a:", number-1))
	}
	if s.wide > 0 {
		arguments = append(arguments, "-ac", fmt.Sprint(s.wide))
	}
	return arguments
}

// selectTracks selects nothing if the file lacks what is asked for.
func selectTracks(tracks []track, container string, options Options) (s selection) {
	main := options.Track - 1
	if len(tracks) <= max(main, 0) {
		return s
	}
	if main < 0 {
		main = slices.Index(tracks, slices.MaxFunc(tracks, func(a, b track) int { return cmp.Compare(a.rank(), b.rank()) }))
	}
	var left []string
	for i, t := range tracks {
		if why := t.difference(tracks[main], container); i == main || why == "" && options.Track == 0 {
			s.numbers, s.tracks = append(s.numbers, i+1), append(s.tracks, t)
		} else {
			left = append(left, fmt.Sprintf("; track %d %s", i+1, why))
		}
	}
	if len(tracks) > 1 && options.Track == 0 {
		s.notice = fmt.Sprintf("there are %d audio tracks: %s%s", len(tracks), s.describe(options), strings.Join(left, ""))
	}
	codec := tracks[main].codec
	changes := slices.Contains([]string{"ac3", "eac3", "dts", "aac_latm"}, codec) ||
		codec == "aac" && (container == "aac" || container == "mpegts")
	if changes && len(s.tracks) == 1 && options.Channel == 0 {
		s.wide = max(tracks[main].channels(), 6)
	}
	return s
}

func (s selection) describe(options Options) string {
	last := len(s.numbers) - 1
	if last == 0 {
		return fmt.Sprintf("only track %d is read", s.numbers[0])
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.numbers[:last]), "[]"), " ", ", ")
	if options.Channel > 0 {
		return fmt.Sprintf("tracks %s and %d are read as the channels of one recording", list, s.numbers[last])
	}
	return fmt.Sprintf("tracks %s and %d are mixed as parts of one recording, and one that repeats another is heard once", list, s.numbers[last])
}
