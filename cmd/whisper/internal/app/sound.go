package app

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/wavfile"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
)

// Files that are made from a recording when they are first needed. They can be deleted at
// any time, and their names carry their versions.
const (
	peaksName   = "peaks-2"
	decodedName = "decoded-1.wav"
)

// peakSamples is how many samples share a peak of the waveform: 10 ms.
const peakSamples = audio.SampleRate / 100

// keptSounds is how many items keep their decoded sound, which takes 115 MB an hour.
const keptSounds = 8

// decodeSound makes an item's decoded sound and its waveform, unless they are there.
func (a *App) decodeSound(ctx context.Context, it *item) error {
	it.deriving.Lock()
	defer it.deriving.Unlock()
	if _, err := os.Stat(it.path(peaksName)); err == nil && os.Chtimes(it.path(decodedName), time.Time{}, time.Now()) == nil {
		return nil
	}
	file, err := os.Open(it.path(mediaName))
	if err != nil {
		return err
	}
	defer closeRead(file)
	source, err := audio.Open(ctx, file, audio.Options{})
	if err != nil {
		return err
	}
	defer closeRead(source)
	a.dropOldSounds()
	var wave waveform
	if err := writeAtomically(it.path(decodedName), func(file *os.File) error {
		var data []byte
		if err := eachBlock(webcheck.LimitAudio(source, maxLength), func(samples []float32) error {
			data = wavfile.AppendSamples(data[:0], samples)
			_, err := file.WriteAt(data, wavfile.HeaderSize+2*int64(wave.count))
			wave.add(samples)
			return err
		}); err != nil {
			return err
		}
		_, err := file.WriteAt(wavfile.Header(audio.SampleRate, wave.count), 0)
		return err
	}); err != nil {
		return err
	}
	return writeFile(it.path(peaksName), wave.peaks)
}

// readSound returns an item's samples between two times, or nil if that is less than a word.
func (a *App) readSound(ctx context.Context, it *item, from, to float64) ([]float32, error) {
	if err := a.decodeSound(ctx, it); err != nil {
		return nil, err
	}
	file, err := os.Open(it.path(decodedName))
	if err != nil {
		return nil, err
	}
	defer closeRead(file)
	data := make([]byte, 2*int(max(0, to-from)*audio.SampleRate))
	n, err := file.ReadAt(data, wavfile.HeaderSize+2*int64(from*audio.SampleRate))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if n/2 < shortestWord*audio.SampleRate {
		return nil, nil
	}
	samples := make([]float32, n/2)
	for i := range samples {
		samples[i] = float32(int16(binary.LittleEndian.Uint16(data[2*i:]))) / 32768
	}
	return samples, nil
}

// dropOldSounds makes room for one more decoded sound. One that cannot be removed waits for the next time.
func (a *App) dropOldSounds() {
	a.mutex.Lock()
	items := slices.Clone(a.items)
	a.mutex.Unlock()
	var dirs []string
	used := map[string]time.Time{}
	for _, it := range items {
		if info, err := os.Stat(it.path(decodedName)); err == nil {
			dirs, used[it.dir] = append(dirs, it.dir), info.ModTime()
		}
	}
	slices.SortFunc(dirs, func(x, y string) int { return used[y].Compare(used[x]) })
	for _, dir := range dirs[min(len(dirs), keptSounds-1):] {
		_ = os.Remove(filepath.Join(dir, decodedName))
	}
}

type waveform struct {
	peaks []byte
	count int
}

func (w *waveform) add(samples []float32) {
	for len(samples) > 0 {
		if w.count%peakSamples == 0 {
			w.peaks = append(w.peaks, 0)
		}
		n, highest := min(len(samples), peakSamples-w.count%peakSamples), 0.0
		for _, sample := range samples[:n] {
			if size := math.Abs(float64(sample)); size > highest {
				highest = size
			}
		}
		last := &w.peaks[len(w.peaks)-1]
		*last, samples, w.count = max(*last, byte(255*math.Sqrt(min(1, highest)))), samples[n:], w.count+n
	}
}

// eachBlock hands all of a source's samples to take.
func eachBlock(source webcheck.Samples, take func([]float32) error) error {
	samples := make([]float32, audio.SampleRate)
	for {
		n, err := source.Read(samples)
		if err := take(samples[:n]); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
