package speakers

import (
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/model/voice"
)

// second is one second in the segmenter's frames, which are the unit of every length below.
const second = audio.SampleRate / voice.FrameHop

// Listening.
const (
	windowStep   = 304 // so that no frame is in more than two windows
	blockWindows = 6   // the windows of one task
	edgeWeight   = 30  // what the outermost frame of a window counts for, where each further one counts one more

	sureSpeech  = 0.5  // the probability of speech that makes a turn
	faintSpeech = 0.15 // and that which does if it gets words
	sureOverlap = 0.5

	shortestPiece = second / 5
	longestPiece  = 200
	shortPiece    = 75 // a shorter one may be a reply, and says too little alone to be clustered
	longestPhrase = 250
	phraseGap     = second / 2 // the pause that ends a phrase
	margin        = 8          // what a short print takes in of the pauses around it

	dipReach  = 40 // how far on each side the peaks around a dip may lie
	leastDip  = 18 // dB: a dip at which the speaker may change unnoticed by the segmenter
	hushReach = second
	edgeHush  = 36 // dB under the peak within reach: what is trimmed from the ends of speech
	deepHush  = 46 // and what is a pause even within it,
	leastHush = 18 // if it is this long
)

// Clustering. A phrase has a weight of 0.35 at 1 s, and 0.65 at 3 s. Likeness is near 1 for one voice.
const (
	halfTrust   = 0.7 * second // the length at which a print is half voice and half chance
	leastPhrase = 50           // a shorter phrase only joins a speaker that others have formed
	roomFor     = 256          // the clusters that are carried along, and the phrases that join them at a time

	sameVoice   = 0.70 // the likeness at which clusters are one speaker
	closeVoice  = 0.85 // and at which they are merged before the rest of a long recording is known
	knownVoice  = 0.55 // or are taken for a known voice, if no other is more like it
	twinVoice   = 0.95 // and at which two samples are too alike to have different names
	usualLike   = 0.4  // the likeness that is assumed of clusters
	usualWeight = 0.15 // with this much weight
	usualSpread = 3    // the weight with which a cluster's phrases are assumed to be as alike as in clean speech
	windowShare = 0.04 // how far the segmenter can move a likeness
	windowDoubt = 1    // the weight of its votes at which it moves it half as far
	sameVote    = 0.5  // what a vote for one speaker counts, for it often misses a change

	wideFall, narrowFall = 4, 9 // how far the logarithm of the spectrum falls from the middle to the top
	narrowLike           = 0.3  // the likeness that a narrow band lends to any two voices

	leastSpeaker = 0.35         // the weight of the least speaker
	leastKnown   = 0.25         // and of the least sample
	crowdedShare = 0.5          // the most that a second voice in a sample may weigh, against the first
	lightMargin  = 0.17         // what a cluster of weight 1 must be further from the others to be a speaker
	marginGrowth = 60           // the weight of a recording beyond which that grows, as stray sounds add up
	leastOverlap = 1.5 * second // the overlap that shows a second speaker who is never heard alone,
	overlapShare = 0.03         // if it is this much of all speech
)

// Scores of pieces, in natural logarithms of odds.
const (
	printScale    = 20 // for a cosine of 1 with a speaker, times the print's trust plus leastTrust
	leastTrust    = 0.6
	spectrumScale = 2.5  // for a difference of 1 in the bands' logarithms
	shareScale    = 0.3  // for the logarithm of the speaker's weight
	phraseShare   = 0.05 // how likely a short piece is to be its phrase's, whatever its own print
	mostDoubt     = 8    // the most that a piece's sound can count against a speaker
	besideOverlap = 6    // for a speaker who is heard alone right before or after an overlap

	strangeSound = 0.35 // the cosine, over its trust, under which a phrase without words is no speaker's

	// For two pieces in a row to have one speaker:
	withinSentence = 1
	afterChange    = -0.5 // for each window in which the segmenter hears a change
	beforeLoneWord = -1.5 // where the second is a sentence of one word
)

// Scores of words, in seconds that they share with a speaker's pieces.
const (
	sameInPhrase   = 0.25 // for having the speaker of the word before
	sameAfterPause = 0.01 // the same after a sentence, or a pause
	wordPause      = 0.1  // of this many seconds
	nearness       = 0.02 // for a piece that touches the word, and less for one further off
	cuttingIn      = 0.2  // the share more that an overlap counts for whoever cuts in, which wins a whole sentence at best
	leastUnheard   = 8    // the seconds of words that make a turn where the segmenter heard no speech
	turnGap        = 0.25 // the seconds of pause that a turn goes on over
)
