// Package transcript holds timed text and turns it into files: subtitles laid out
// by broadcast rules, prose in paragraphs, tables and JSON. It knows no model.
//
// All times are seconds from the start of the recording.
package transcript

// Word is one word and when it was spoken.
type Word struct {
	// Text includes the punctuation next to the word and the space before it, if any,
	// so that the words of a segment join up to give the segment's text.
	Text        string  `json:"word"`
	Start       float64 `json:"start"`
	End         float64 `json:"end"`
	Probability float64 `json:"probability"`
	// Speaker is set in a transcript whose speakers were told apart by their voices.
	Speaker string `json:"speaker,omitempty"`
}

// Segment is a stretch of speech, about a sentence long. Its JSON form is
// openai/whisper's, with the last five fields added where they are set.
type Segment struct {
	// ID is the segment's place in the transcript, from 0. A Writer numbers segments itself.
	ID int `json:"id"`
	// Seek is where the window that held the segment starts, in hundredths of a second.
	Seek  int     `json:"seek"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	// Text keeps the space before its first word.
	Text   string `json:"text"`
	Tokens []int  `json:"tokens"`

	Temperature      float64 `json:"temperature"`
	AvgLogProb       float64 `json:"avg_logprob"`
	CompressionRatio float64 `json:"compression_ratio"`
	NoSpeechProb     float64 `json:"no_speech_prob"`

	// Words is empty unless word times were asked for.
	Words []Word `json:"words,omitempty"`

	// Language is the code of the language spoken here. Cue layout takes its grammar from it.
	Language string `json:"language,omitempty"`
	// Speaker names who speaks, where that is known.
	Speaker string `json:"speaker,omitempty"`
	// Doubtful, if set, says why text that was kept may be wrong.
	Doubtful string `json:"doubtful,omitempty"`
	// Discarded, if set, says why the text was judged not to be speech. Such a segment
	// is no part of the transcript: only JSON shows it, in a list of its own. One that has
	// no text stands for something like speech that got no words, which md and csv mark.
	Discarded string `json:"discarded,omitempty"`
	// Kept is what a person has settled of its subtitles.
	Kept Kept `json:"kept,omitzero"`

	// given is set in a segment that was read from subtitles.
	given *givenCue
}

// Info is what is known of a transcript as a whole once its last segment is made.
type Info struct {
	// Language is a code such as "en".
	Language string `json:"language"`
	Model    string `json:"model"`
	// Duration is the length of the audio.
	Duration float64 `json:"duration"`
}

// Transcript is a whole transcript held in memory.
type Transcript struct {
	Info
	// Segments are in order of time.
	Segments []Segment
	// Discarded are the stretches whose text was judged not to be speech.
	Discarded []Segment
	// Turns say who spoke when, in order of their starts, if speakers were told apart by their voices.
	Turns []Turn
}

// Add appends a segment to Segments or to Discarded, as it is marked, and numbers it.
func (t *Transcript) Add(segment Segment) {
	list := &t.Segments
	if segment.Discarded != "" {
		list = &t.Discarded
	}
	segment.ID = len(*list)
	*list = append(*list, segment)
}

// Text returns the text of all segments, joined as it stands.
func (t *Transcript) Text() string {
	var text []byte
	for _, segment := range t.Segments {
		text = append(text, segment.Text...)
	}
	return string(text)
}
