package judge

import "github.com/whisper/whisper/audio/speech"

// The reasons for which a segment is discarded or doubtful.
const (
	NoSpeech  = "no speech"
	NoTime    = "no time to say it"
	Unwritten = "a voice without words"
	Faint     = "few signs of speech"
	Repeats   = "repetitive"
	Unlikely  = "low probability"
)

// MaxDepth bounds how often a stretch of audio is decoded in vain. The last time, it is
// decoded with time tokens, which make the model account for all of it; or by a transducer, with a hush around it.
const MaxDepth = 3

// second is one second in steps, which is the unit of every length below.
const second = speech.StepsPerSecond

// All that a verdict depends on.
const (
	shortestSpeech = second / 10    // the least audio that is decoded
	phraseGap      = second         // a gap that ends a phrase
	longestPhrase  = 15 * second    // a longer one is broken
	shortClip      = 5 * second / 2 // the least audio in which focus tells much

	focusedSupport = 0.55 // the share of its attention that a spoken word gets in its place
	partSupport    = 0.35 // what is enough among other speech, whatever the support of that
	likelyWord     = 0.4  // the geometric mean probability of words that the model believes; a stock phrase falls short
	stockWords     = 7    // the most words of a stock phrase, such as "Thank you for watching."
	sureLanguage   = 0.75 // the probability of the likeliest language when the model hears one
	leastGlide     = 6    // how long the pitch glides under spoken words, at least,
	glideShare     = 8    // and at least one step in so many
	shortestWord   = 3    // the least mean length of words that were said without focus

	shortestSplit  = 6 * second      // the least that is halved
	oneLanguage    = 0.99            // the probability above which a piece is taken to be all in one language
	shortestGap    = 3 * second / 2  // the least stretch without words that is searched for a voice
	looseGap       = 3 * shortestGap // the same in a translation, which follows the speech loosely
	leastSyllables = 5               // what shows speech without a pitch
	dullestWhisper = 800             // Hz
	voiceMargin    = second / 4      // what is decoded on each side of such a voice
	// progress is how much a retry must put into words, or move on, for it not to count against
	// MaxDepth. Some models write a repeated sentence only once at each try.
	progress = 4 * second / 5

	leastBelief = 0.1  // the belief under which a short text is invented
	sureBelief  = 0.24 // from which it needs only focus
	fullBelief  = 0.35 // and from which it needs no other sign
	briefWord   = 7    // the least mean length of words that are believed without a voice
	smallModel  = 3    // how many times less belief a model needs whose no-speech probability is low
	heardSpeech = 0.95 // the probability of the recording's language that shows speech, words or none

	mixedShare  = 4    // how many times likelier the other language of a mix may be; music is often one alone
	sureRival   = 0.85 // the probability of another language at which a piece is tried in it
	likelyRival = 0.5  // or this, where
	unheardOwn  = 0.05 // the recording's own has no more than this
	faintRival  = 0.02 // the probability of another at which a piece's weak phrases are tried alone
	strongRival = 0.15 // and at which its halves are, if all of it is weak
	weakWord    = 0.8  // the likelihood under which a phrase may be a translation
	sureWord    = 0.95 // the support from which a transducer's English is no translation
	sureForeign = 0.9  // and the likelihood under which its phrase in another language is tried alone
	oddWord     = 0.33 // or how far it must fall short of the others, if no other language is heard
	foreignWord = 0.5  // the least likelihood of words in another language
	fewWords    = 3    // the least that another try must bring
	bareRun     = 35   // the words without punctuation that make a text bare
	sameLetters = 0.85 // the share of pairs of letters in which two tries at one text agree
	allLetters  = 0.96 // and the share of its letters that the second must keep, unless it writes numbers in digits
)
