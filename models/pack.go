package models

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/edsrzf/mmap-go"

	"github.com/whisper/whisper/disk"
)

// Pack is a file of weights in a device's own layout, so that only the first start
// has to convert them. It is disposable: whatever is missing from it or fails its
// checksum is made again. It is used by one goroutine at a time.
//
// The file holds the blocks, each on a multiple of 64 bytes, then a JSON object
// of their places by name, then the offset of that object in 8 bytes.
type Pack struct {
	path    string // "" if there is nowhere to keep it
	stored  []byte
	index   map[string]packEntry
	blocks  []packBlock
	changed bool

	mappings []mmap.MMap
	warn     func(string)
}

type packEntry struct {
	Offset uint64 `json:"offset"`
	Size   uint64 `json:"size"`
	CRC    uint32 `json:"crc32c"`
}

type packBlock struct {
	name string
	data []byte
}

const (
	packAlignment = 64
	// packLife is how long a pack is kept after its last use.
	packLife = 30 * 24 * time.Hour
	// partialLife is how long a half-written pack may still be another process's.
	partialLife   = time.Hour
	partialSuffix = ".partial"
)

func packSum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// PackCache returns the model's pack for a layout: a key, fit for a file's name,
// that changes whenever the packed bytes would.
func (c *Checkpoint) PackCache(layout string) *Pack {
	p := &Pack{warn: c.warn}
	c.packs = append(c.packs, p)
	if dir, err := c.home.folder(packsFolder); err == nil {
		p.path = filepath.Join(dir, packPrefix(c.source)+c.Fingerprint+"."+layout+".pack")
		if data, _, err := mapFile(p.path); err == nil {
			p.mappings, p.stored, p.index = []mmap.MMap{data}, data, parsePackIndex(data)
			_ = os.Chtimes(p.path, time.Time{}, time.Now()) // fails in a read-only cache, which is never pruned
		}
	}
	return p
}

// packPrefix starts the name of every pack of a model.
func packPrefix(source string) string { return shortHash([]byte(source)) + "-" }

// parsePackIndex returns the entries that lie within the file.
func parsePackIndex(data []byte) map[string]packEntry {
	end := len(data) - 8
	if end < 0 {
		return nil
	}
	start := binary.LittleEndian.Uint64(data[end:])
	var index map[string]packEntry
	if start > uint64(end) || uint64(end)-start > maxHeader || json.Unmarshal(data[start:end], &index) != nil {
		return nil
	}
	for name, entry := range index {
		if entry.Offset > start || entry.Size > start-entry.Offset || entry.Offset%packAlignment != 0 {
			delete(index, name)
		}
	}
	return index
}

// Get returns the named block of size bytes, aligned to 64. If the pack lacks it,
// fill makes it from zeros. The block is read-only, and is valid until the
// checkpoint is closed.
func (p *Pack) Get(name string, size int, fill func([]byte)) ([]byte, error) {
	if entry, ok := p.index[name]; ok && entry.Size == uint64(size) {
		if data := p.stored[entry.Offset:][:size:size]; packSum(data) == entry.CRC {
			p.blocks = append(p.blocks, packBlock{name, data})
			return data, nil
		}
	}
	memory, err := mmap.MapRegion(nil, max(size, 1), mmap.COPY, mmap.ANON, 0)
	if err != nil {
		return nil, fmt.Errorf("allocate %d bytes for %s: %w", size, name, err)
	}
	data := memory[:size:size]
	p.mappings, p.blocks, p.changed = append(p.mappings, memory), append(p.blocks, packBlock{name, data}), true
	fill(data)
	return data, nil
}

// Commit saves the pack if Get had to make any block. The model runs without a
// saved pack, so a failure to save goes to Options.Warn, and is not returned.
func (p *Pack) Commit() error {
	if !p.changed || p.path == "" {
		return nil
	}
	p.changed = false
	if err := p.save(); err != nil && p.warn != nil {
		p.warn(fmt.Sprintf("cannot keep the packed weights for the next start (set WHISPER_HOME to move them): %v", err))
	}
	return nil
}

func (p *Pack) save() error {
	if err := os.MkdirAll(filepath.Dir(p.path), 0o777); err != nil {
		return err
	}
	p.prune()
	draft, err := disk.NewDraft(p.path, scratchFor(p.path), 0o666)
	if err != nil {
		return err
	}
	defer draft.Discard()
	draft.Disposable = true
	if err := p.write(draft.File); err != nil {
		return err
	}
	return draft.Publish()
}

func (p *Pack) write(file *os.File) error {
	index := map[string]packEntry{}
	offset := 0
	for _, block := range p.blocks {
		if _, err := file.WriteAt(block.data, int64(offset)); err != nil {
			return err
		}
		index[block.name] = packEntry{Offset: uint64(offset), Size: uint64(len(block.data)), CRC: packSum(block.data)}
		offset += (len(block.data) + packAlignment - 1) / packAlignment * packAlignment
	}
	trailer, err := json.Marshal(index)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(binary.LittleEndian.AppendUint64(trailer, uint64(offset)), int64(offset))
	return err
}

// prune removes the packs of this model's earlier weights, and any long unused.
// What it cannot remove stays for the next time.
func (p *Pack) prune() {
	current, _, _ := strings.Cut(filepath.Base(p.path), ".")
	source, _, _ := strings.Cut(current, "-")
	_ = removePacksIn(filepath.Dir(p.path), func(info os.FileInfo) bool {
		name, age := info.Name(), time.Since(info.ModTime())
		outdated := strings.HasPrefix(name, source) && !strings.HasPrefix(name, current)
		return outdated || age > packLife || strings.HasSuffix(name, partialSuffix) && age > partialLife
	})
}

func removePacks(match func(os.FileInfo) bool) error {
	dir, err := usualHome.folder(packsFolder)
	if err != nil {
		return err
	}
	return removePacksIn(dir, match)
}

func removePacksIn(dir string, match func(os.FileInfo) bool) error {
	entries, err := readDirIfAny(dir)
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && strings.Contains(entry.Name(), ".pack") && match(info) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
