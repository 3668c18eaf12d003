package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/tune/lora"
	"github.com/whisper/whisper/tokenizer"
)

// A form is one of the ways in which a window is decoded. A model forgets those that it is not trained in.
type form int

const (
	plain form = iota
	prompted
	withTimes
)

// forms has each as often as it is drawn.
var forms = [...]form{plain, plain, plain, prompted, withTimes}

const (
	// startTokens open a window's text, or end it: the start, the language, the task, no times and the end.
	startTokens  = 5
	promptTokens = 48
	// keptText weighs what the model would write against the text, and hiddenShare of its tokens are hidden from the next.
	keptText, hiddenShare = 0.03, 0.1
)

// textRoom is how many tokens a window's text may have.
func (t *tuning) textRoom() int { return t.Model.Shape.TextPositions - startTokens }

// tokensOf returns what the model is to write for a window. Only the text is learned. The language, with
// the chance that there is no speech, is kept as the model had it, and so for the most part are the times.
func tokensOf(w *window, f form, vocabulary *tokenizer.Tokenizer, room int) (tokens []lora.Token) {
	special, banned := vocabulary.Special(), vocabulary.NonSpeech()
	add := func(given, kept float32, ids ...int32) {
		for _, id := range ids {
			token := lora.Token{ID: id, Given: given, Kept: kept}
			// Decoding never picks a banned token, so the odds that it gained would go to any other.
			if _, isBanned := slices.BinarySearch(banned, id); given > 0 && (w.rehearsed || isBanned) {
				token.Given, token.Kept = 0, 1
			}
			tokens = append(tokens, token)
		}
	}
	time := func(seconds float64) {
		add(0.25, 1, min(special.FirstTime+int32(math.Round(seconds*cut.FramesPerSecond/2)), special.Size-1))
	}
	text := encode(vocabulary, w.text())
	if room := min(promptTokens, room-len(text)-1); f == prompted && w.before != "" && room > 0 {
		add(0, 0, special.Previous)
		add(0, 0, decode.Tail(encode(vocabulary, w.before), room)...)
	}
	add(0, 0, special.Start)
	if vocabulary.Multilingual() {
		language, _ := vocabulary.LanguageToken(w.language) // the model has heard it
		add(0, 1, language)
		add(0, 0, special.Transcribe)
		if f != withTimes {
			add(0, 0, special.NoTimes)
		}
	} else if f != withTimes {
		add(0, 1, special.NoTimes)
	}
	if f != withTimes {
		add(1, keptText, text...)
	}
	for i := 0; i < len(w.phrases) && f == withTimes; i++ {
		time(w.phrases[i].start)
		add(1, keptText, encode(vocabulary, w.phrases[i].text)...)
		time(w.phrases[i].end)
	}
	add(1, keptText, special.End)
	return tokens[:min(len(tokens), room+startTokens)]
}

// encode keeps the space before a text, which scripts without spaces lack.
func encode(vocabulary *tokenizer.Tokenizer, text string) []int32 {
	return vocabulary.Encode(strings.TrimRight(text, " "))
}

// example returns a window in a form. With random, parts of its text are hidden, and its sound is varied.
func (t *tuning) example(w *window, f form, random *rand.Rand) (e lora.Example, err error) {
	e.Tokens = tokensOf(w, f, t.Model.Tokenizer, t.textRoom())
	for i := 0; i+1 < len(e.Tokens) && random != nil; i++ {
		if e.Tokens[i].Given == 1 && random.Float64() < hiddenShare {
			e.Tokens[i].Hidden, e.Tokens[i+1].Kept = true, 0
		}
	}
	if e.Encoded, err = t.shelf.get(w.encoded); err != nil || t.FrozenEncoder {
		return e, err
	}
	if e.Mel, err = t.shelf.get(w.mel); err == nil && random != nil && !w.rehearsed {
		s := spectrogram{floats(e.Mel), t.Model.Shape.Bands, int((w.end - w.start) * cut.FramesPerSecond)}
		e.Mel = lora.Halves(s.varied(random, f == withTimes).values)
	}
	return e, err
}
