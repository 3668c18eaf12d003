package hub

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// Pinned is a file whose content is known beforehand, so that no hub is trusted for it.
type Pinned struct {
	Repository, Revision, Name string
	SHA256                     string
	Bytes                      int64
}

// Path returns where the cache keeps a pinned file once it is downloaded.
func (c Cache) Path(file Pinned) string {
	return filepath.Join(c.Folder(file.Repository), "snapshots", file.Revision, file.Name)
}

// Get makes sure that the cache has a sound copy of a pinned file, and returns its path.
func (c *Client) Get(ctx context.Context, pinned Pinned) (string, error) {
	file := remoteFile{
		repository: pinned.Repository, commit: pinned.Revision, name: pinned.Name,
		sum: checksum(pinned.SHA256), size: pinned.Bytes,
	}
	if path := c.Cache.Path(pinned); file.sum.verify(path) == nil {
		return path, nil
	}
	// Another revision may have brought the same content.
	if file.sum.verify(filepath.Join(c.Cache.Folder(file.repository), "blobs", pinned.SHA256)) != nil {
		if err := c.reach(ctx, file); err != nil {
			return "", err
		}
	}
	return c.fetch(ctx, file)
}

// reach tells a machine without a network so at once, where a transfer would try again. Any answer will do.
func (c *Client) reach(ctx context.Context, file remoteFile) error {
	if c.Offline {
		return errOffline
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Patience, errSilent)
	defer cancel()
	response, err := c.request(ctx, http.MethodHead, file, 0)
	if err == nil {
		return response.Body.Close()
	}
	if failure, ok := errors.AsType[transientError](err); ok && !failure.answered {
		return err
	}
	return nil
}

// NewModelScope returns a client that gets pinned files from ModelScope, into a cache of their own.
// It has no token.
func NewModelScope(cache Cache) *Client {
	site := cmp.Or(os.Getenv("MODELSCOPE_ENDPOINT"), os.Getenv("MODELSCOPE_DOMAIN"), "modelscope.cn")
	if !strings.Contains(site, "://") {
		site = "https://" + site
	}
	c := newClient(cache, strings.TrimRight(site, "/")+"/models")
	c.modelScope = true
	return c
}
