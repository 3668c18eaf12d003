// Package audio turns any input into what Whisper hears: a stream of 16 kHz mono
// samples, and their log-mel spectrogram.
//
// The format is told from the bytes. WAV, AIFF, FLAC, MP3, Ogg, headerless PCM, and MP4 and
// Matroska with their usual codecs are built in; all else goes through an installed ffmpeg.
package audio

// SampleRate is the rate of the samples that Whisper takes, in hertz.
const SampleRate = 16000
