// Package models gets Whisper's weights: from Hugging Face, from a folder that transformers,
// CTranslate2 or PEFT saved, or from a file of whisper.cpp or openai/whisper. It also gets
// Parakeet's, and those of the two networks that tell speakers apart.
//
// Downloads go to Hugging Face's own cache, and follow HF_HOME, HF_HUB_CACHE,
// HF_ENDPOINT, HF_TOKEN and HF_HUB_OFFLINE. Imported models and packed weights go
// to WHISPER_HOME, which is the folder "whisper" in HF_HOME unless it is set.
package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/tokenizer"
)

// Options say where models are kept, and how to tell the user what is happening. Either function may be nil.
type Options struct {
	// Cache, if set, is the one folder for downloads, imported models and packed weights, whatever the
	// environment says. It is laid out as HF_HOME is.
	Cache string
	// Adapter is the folder of a LoRA adapter for Open to merge into the model. The model's name
	// may then be empty, which stands for the one that the adapter was trained on.
	Adapter string
	// Progress is called as a download advances.
	Progress func(Progress)
	// Warn is told of trouble that does not stop the work.
	Warn func(string)
}

// Progress is the state of the download of one of a model's files.
type Progress struct {
	Model, File string
	// Done and Total count bytes. Done starts above 0 when a download is resumed.
	Done, Total int64
}

// Checkpoint is a model whose files are mapped into memory, with its shapes checked.
type Checkpoint struct {
	// Name is the model's name in the catalog, or else the name that it was opened by.
	Name string
	// Path is the folder or the file that it was read from.
	Path string
	// Fingerprint changes when the files of the weights do.
	Fingerprint string
	// Of Shape and Parakeet, the one for the other network is zero.
	Shape    model.Shape
	Parakeet parakeet.Shape
	// Tensors are valid until ReleaseTensors or Close.
	Tensors        model.Tensors
	Tokenizer      *tokenizer.Tokenizer
	AlignmentHeads []model.Head
	// Language is the code of the language that a fine-tune is for, or "", and Translate says
	// that its task is to translate. They are defaults for requests, and OpenAI's models set neither.
	Language  string
	Translate bool
	// Padding is zero, which asks for all of it, unless these very weights were measured with less.
	Padding model.Padding

	source string // what Remove deletes, by which packs are filed
	base   string // what an adapter for it names, and "" if it has one
	home   home
	files  []string
	// rows has the id in the files of each token, if tokens were added. ownTokens is then how many are Whisper's.
	rows      []int
	ownTokens int
	identity  hash.Hash
	mappings  []mmap.MMap
	packs     []*Pack
	warn      func(string)
}

// Open returns a model, which it first downloads if need be. The name is that of
// an imported model or of one in the Catalog, a path, or a Hugging Face id, in
// that order. A model that is in the cache is opened without the network.
// An adapter's folder stands for the adapter on the model that it was trained on.
func Open(ctx context.Context, name string, options Options) (*Checkpoint, error) {
	dir := options.Adapter
	if dir == "" {
		at, err := home(options.Cache).locate(name)
		if err != nil {
			return nil, err
		}
		if !isAdapter(at.path) {
			return at.open(ctx, options)
		}
		name, dir = "", at.path
	}
	a, err := readAdapter(dir)
	if err != nil {
		return nil, err
	}
	at, err := a.base(home(options.Cache), name)
	if err != nil {
		return nil, err
	}
	c, err := at.open(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := c.adapt(a); err != nil {
		return nil, errors.Join(fmt.Errorf("adapter %s on %s: %w", dir, at.name, err), c.Close())
	}
	return c, nil
}

func (at location) open(ctx context.Context, options Options) (*Checkpoint, error) {
	if at.repository == "" {
		return open(at, options, func(c *Checkpoint) error { return c.readPath(ctx, at.path, options) })
	}
	return openRepository(ctx, at, options, false)
}

// open has read fill in a checkpoint's Path, Shape, Tensors and Tokenizer, and
// any AlignmentHeads that its files declare. It adds the rest.
func open(at location, options Options, read func(*Checkpoint) error) (*Checkpoint, error) {
	c := &Checkpoint{Name: at.name, source: at.path, base: at.baseName(), home: home(options.Cache), identity: sha256.New(), warn: options.Warn}
	if err := read(c); err != nil {
		return nil, errors.Join(fmt.Errorf("model %s: %w", at.name, err), c.Close())
	}
	c.Fingerprint = shortHash(c.identity.Sum(nil))
	if c.IsParakeet() {
		return c, nil
	}
	own := c.Shape
	own.Vocabulary = cmp.Or(c.ownTokens, own.Vocabulary)
	c.AlignmentHeads = alignmentHeads(c.AlignmentHeads, own, c.Name)
	c.Padding = paddings[signature(c.Tensors)]
	return c, nil
}

func (c *Checkpoint) warnf(format string, args ...any) {
	if c.warn != nil {
		c.warn("model " + c.Name + ": " + fmt.Sprintf(format, args...))
	}
}

// checkShape reads the shape off the tensors, and checks it against the number of
// heads that the checkpoint declares, since tensors do not show that.
func checkShape(tensors model.Tensors, encoderHeads, decoderHeads int) (model.Shape, error) {
	shape, err := model.ShapeOf(tensors)
	switch {
	case err != nil:
	case encoderHeads != shape.Heads() || decoderHeads != shape.Heads():
		err = fmt.Errorf("it has %d encoder and %d decoder heads, where a Whisper model %d wide has %d",
			encoderHeads, decoderHeads, shape.Width, shape.Heads())
	case shape.AudioPositions != audioPositions || shape.TextPositions != textPositions:
		err = fmt.Errorf("it has %d audio and %d text positions, where Whisper has %d and %d",
			shape.AudioPositions, shape.TextPositions, audioPositions, textPositions)
	}
	return shape, err
}

// mapWeights maps a file for as long as the tensors live, and adds it to the fingerprint.
func (c *Checkpoint) mapWeights(path string) ([]byte, error) {
	data, info, err := mapFile(path)
	if err != nil {
		return nil, err
	}
	c.mappings = append(c.mappings, data)
	fmt.Fprintln(c.identity, info.Size(), info.ModTime().UnixNano())
	// Samples tell apart files that an archive or a copy gave the same time.
	const samples, sampleSize = 16, 256
	for i := range samples {
		rest := data[len(data)/samples*i:]
		c.identity.Write(rest[:min(len(rest), sampleSize)])
	}
	return data, nil
}

func mapFile(path string) (mmap.MMap, os.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() == 0:
		return nil, nil, fmt.Errorf("%s is empty", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("map %s: %w", path, err)
	}
	return data, info, nil
}

// Preload brings the weights into memory, until they all are or stop is closed. It is for the time
// that a GPU takes to start, and spares their upload a fault at each page.
func (c *Checkpoint) Preload(stop <-chan struct{}) {
	const pieceBytes, readers = 2 << 20, 4
	var group errgroup.Group
	group.SetLimit(readers)
	defer group.Wait() //nolint:errcheck // no reader fails
	for _, mapping := range c.mappings {
		for piece := range slices.Chunk(mapping, pieceBytes) {
			select {
			case <-stop:
				return
			default:
				group.Go(func() error { touch(piece); return nil })
			}
		}
	}
}

// touch reads a byte of each page. The result keeps the reads from being left out.
//
//go:noinline
func touch(memory []byte) (sum byte) {
	for at := 0; at < len(memory); at += os.Getpagesize() {
		sum += memory[at]
	}
	return sum
}

// ReleaseTensors unmaps the weights, for use once they are on a device. The rest
// of the checkpoint stays valid, and so do its packs.
func (c *Checkpoint) ReleaseTensors() error {
	err := unmapAll(c.mappings)
	c.Tensors, c.mappings = nil, nil
	return err
}

// Close unmaps the weights and the packs. A device that uses a pack must be closed first.
func (c *Checkpoint) Close() error {
	err := c.ReleaseTensors()
	for _, pack := range c.packs {
		err = errors.Join(err, unmapAll(pack.mappings))
	}
	c.packs = nil
	return err
}

func unmapAll(mappings []mmap.MMap) (err error) {
	for _, mapping := range mappings {
		err = errors.Join(err, mapping.Unmap())
	}
	return err
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}
