package models

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
)

// speakerFile is the one file of a network that tells speakers apart.
type speakerFile struct {
	hub.Pinned
	name         string
	onModelScope bool
	parse        func([]byte) (model.Tensors, error)
}

// speakerFileNamed finds a file by its name or its repository, unless a Whisper model was imported under that name.
func (h home) speakerFileNamed(name string) (speakerFile, bool) {
	if path, err := h.importPath(name); err == nil && exists(path) {
		return speakerFile{}, false
	}
	for _, file := range speakerFiles() {
		if strings.EqualFold(name, file.name) || strings.EqualFold(name, file.Repository) {
			return file, true
		}
	}
	return speakerFile{}, false
}

// speakerFileLike finds the file that a path holds, or that its name says that it should.
func speakerFileLike(source string) (speakerFile, bool) {
	info, err := os.Stat(source)
	if err != nil || !info.Mode().IsRegular() {
		return speakerFile{}, false
	}
	for _, file := range speakerFiles() {
		if _, err := file.read(source); err == nil {
			return file, true
		}
	}
	for _, file := range speakerFiles() {
		if filepath.Base(source) == path.Base(file.Name) {
			return file, true
		}
	}
	return speakerFile{}, false
}

// places returns the client that downloads the file, and the path of an imported copy.
func (f speakerFile) places(h home) (client *hub.Client, imported string, err error) {
	dir, err := h.folder(speakersFolder)
	if err != nil {
		return nil, "", err
	}
	if f.onModelScope {
		client = hub.NewModelScope(hub.Cache(filepath.Join(dir, "modelscope")))
	} else {
		client, err = h.client()
	}
	return client, filepath.Join(dir, f.name+path.Ext(f.Name)), err
}

// read returns what a path holds, if that is the pinned content.
func (f speakerFile) read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() != f.Bytes {
		return nil, fmt.Errorf("%s has %d bytes, not the %d of %s", path, info.Size(), f.Bytes, f.name)
	}
	data, err := os.ReadFile(path)
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(data)) != f.SHA256 {
		return nil, fmt.Errorf("%s does not have the SHA-256 of %s, %s", path, f.name, f.SHA256)
	}
	return data, err
}

// get returns the imported copy, or else the downloaded one, which it first downloads if need be.
func (f speakerFile) get(ctx context.Context, options Options) (path string, data []byte, err error) {
	client, imported, err := f.places(home(options.Cache))
	if err != nil {
		return "", nil, err
	}
	for _, path := range []string{imported, client.Cache.Path(f.Pinned)} {
		if data, err = f.read(path); err == nil {
			return path, data, nil
		} else if !errors.Is(err, fs.ErrNotExist) && options.Warn != nil {
			options.Warn(fmt.Sprintf("%v: passing it over", err))
		}
	}
	options.follow(client, f.name)
	if path, err = client.Get(ctx, f.Pinned); err != nil {
		return "", nil, fmt.Errorf("cannot download model %s: %w; or get %s by hand, and run \"whisper models import %s\"",
			f.name, err, f.address(), filepath.Base(f.Name))
	}
	data, err = f.read(path)
	return path, data, err
}

func (f speakerFile) address() string {
	site := "https://huggingface.co"
	if f.onModelScope {
		site = "https://modelscope.cn/models"
	}
	return strings.Join([]string{site, f.Repository, "resolve", f.Revision, f.Name}, "/")
}

// importFrom keeps a copy. It replaces an earlier one, which is the same unless it is damaged.
func (f speakerFile) importFrom(source string, options ImportOptions) (Local, error) {
	data, err := f.read(source)
	if err != nil {
		return Local{}, fmt.Errorf("%w: download it again from %s", err, f.address())
	}
	if options.Name != "" && options.Name != f.name {
		return Local{}, fmt.Errorf("%s is the network %s, and takes no other name", source, f.name)
	}
	_, target, err := f.places(usualHome)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o777)
	}
	if err == nil {
		err = disk.Replace(target, "", 0o666, func(out *os.File) error {
			_, err := out.Write(data)
			return err
		})
	}
	if err != nil {
		return Local{}, fmt.Errorf("import %s: %w", source, err)
	}
	return Local{Name: f.name, Path: target, Bytes: f.Bytes, Imported: true, Speakers: true}, nil
}

// remove deletes the imported copy or, if there is none, the downloaded one.
func (f speakerFile) remove() (string, error) {
	client, imported, err := f.places(usualHome)
	if err != nil {
		return "", err
	}
	for _, path := range []string{imported, client.Cache.Folder(f.Repository)} {
		if exists(path) {
			return path, os.RemoveAll(path)
		}
	}
	return "", fmt.Errorf("model %s has not been downloaded", f.name)
}
