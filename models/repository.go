package models

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/whisper/whisper/models/hub"
)

// Pull downloads a model from Hugging Face, or brings it up to date. It verifies
// every file that the cache already has, replaces a damaged one, and returns the
// model's folder. For a network of ListSpeakers it returns the file.
func Pull(ctx context.Context, name string, options Options) (string, error) {
	if file, ok := home(options.Cache).speakerFileNamed(name); ok {
		path, _, err := file.get(ctx, options)
		return path, err
	}
	at, err := home(options.Cache).locate(name)
	if err != nil {
		return "", err
	}
	if at.repository == "" {
		return "", fmt.Errorf("%w %q: it names %s, not a model on Hugging Face", ErrUnknown, name, at.path)
	}
	c, err := openRepository(ctx, at, options, true)
	if err != nil {
		return "", err
	}
	return c.Path, c.Close()
}

func openRepository(ctx context.Context, at location, options Options, refresh bool) (*Checkpoint, error) {
	client, err := home(options.Cache).client()
	if err != nil {
		return nil, err
	}
	options.follow(client, at.name)
	files, err := client.Cache.Find(at.repository)
	pull := refresh || err != nil
	if pull && !refresh {
		if c := borrow(ctx, at, client.Cache, options); c != nil {
			return c, nil
		}
	}
	if pull {
		if files, err = client.Pull(ctx, at.repository); err != nil {
			return nil, downloadError(at, err)
		}
	}
	return open(at, options, func(c *Checkpoint) error {
		for _, path := range files.All() {
			if err := hub.Check(path); err != nil {
				return mendable(at, err)
			}
		}
		if entry, ok := Lookup(at.name); ok {
			c.AlignmentHeads = entry.AlignmentHeads
		}
		err := c.readFolder(files)
		if err != nil && !pull {
			return mendable(at, fmt.Errorf("%s: %w", filepath.Dir(files.Config), err))
		}
		return err
	})
}

// follow has a client tell of its download of a model.
func (o Options) follow(client *hub.Client, name string) {
	client.Warn = o.Warn
	if o.Progress != nil {
		client.Progress = func(file string, done, total int64) {
			o.Progress(Progress{Model: name, File: file, Done: done, Total: total})
		}
	}
}

func mendable(at location, err error) error {
	return fmt.Errorf("%w; to mend the cache, run \"whisper models pull %s\"", err, at.name)
}

func downloadError(at location, err error) error {
	if missing, ok := errors.AsType[*hub.MissingError](err); ok {
		_, listed := Lookup(at.name)
		if slices.Contains(missing.Names, hub.ConfigFile) && !listed {
			return fmt.Errorf("%w %q: there is no such folder, and no such checkpoint on Hugging Face (an adapter is read from a folder)", ErrUnknown, at.name)
		}
	}
	return fmt.Errorf("cannot download model %s: %w", at.name, err)
}
