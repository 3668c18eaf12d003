package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Client downloads into a cache.
type Client struct {
	Cache           Cache
	Endpoint, Token string
	Offline         bool
	// Patience is how long the server may be silent.
	Patience time.Duration
	// Pause is the wait before a broken transfer is tried again. It grows with each try.
	Pause time.Duration
	// Progress, if not nil, is told how many bytes of a file have arrived.
	Progress func(file string, done, total int64)
	// Warn, if not nil, is told when the server asks for a wait.
	Warn func(message string)

	// tokenErr says why the token file could not be used.
	tokenErr   error
	modelScope bool
}

// remoteFile is a file at one commit of a repository.
type remoteFile struct {
	repository, commit, name string
	sum                      checksum
	size                     int64
}

// describe asks for a file's hash with HEAD, since a ranged GET may not carry it.
func (c *Client) describe(ctx context.Context, repository, revision, name string) (remoteFile, error) {
	for retry := (retrier{client: c}); ; {
		file, err := c.describeOnce(ctx, repository, revision, name)
		// A machine without a network is told so at once.
		if busy, ok := errors.AsType[transientError](err); !ok || !busy.answered {
			return file, err
		}
		if err := retry.wait(ctx, err); err != nil {
			return remoteFile{}, err
		}
	}
}

func (c *Client) describeOnce(ctx context.Context, repository, revision, name string) (remoteFile, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Patience, errSilent)
	defer cancel()
	response, err := c.request(ctx, http.MethodHead, remoteFile{repository: repository, commit: revision, name: name}, 0)
	if err != nil {
		return remoteFile{}, err
	}
	defer response.Body.Close() //nolint:errcheck // it is empty
	tag := cmp.Or(earliestHeader(response, "X-Linked-Etag"), response.Header.Get("ETag"))
	file := remoteFile{
		repository: repository, name: name, commit: earliestHeader(response, "X-Repo-Commit"),
		sum: checksum(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)),
	}
	file.size, err = strconv.ParseInt(cmp.Or(response.Header.Get("X-Linked-Size"), response.Header.Get("Content-Length")), 10, 64)
	if err != nil || file.size < 0 || !file.sum.valid() || !commitPattern.MatchString(file.commit) {
		return remoteFile{}, fmt.Errorf("%s did not give the commit, size and checksum of %s, as the hub does", response.Request.URL.Host, name)
	}
	return file, nil
}

// earliestHeader returns a header from the first answer in a chain of redirects that has it.
func earliestHeader(response *http.Response, name string) (value string) {
	for ; response != nil; response = response.Request.Response {
		value = cmp.Or(response.Header.Get(name), value)
	}
	return value
}

var errSilent = errors.New("the server does not answer")

// request asks for a file from an offset on, and turns a refusal into an error.
func (c *Client) request(ctx context.Context, method string, file remoteFile, offset int64) (*http.Response, error) {
	address := strings.Join([]string{c.Endpoint, file.repository, "resolve", file.commit, file.name}, "/")
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil || request.URL.Host == "" {
		if c.modelScope {
			return nil, errors.New("MODELSCOPE_ENDPOINT or MODELSCOPE_DOMAIN is not a URL")
		}
		return nil, errors.New("HF_ENDPOINT is not a URL")
	}
	request.Header.Set("Accept-Encoding", "identity")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	client := http.Client{CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized && c.Token != "" {
		// A login that has expired must not keep anyone from a public model.
		_ = response.Body.Close()
		request = request.Clone(ctx)
		request.Header.Del("Authorization")
		response, err = client.Do(request)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The URL is left out, since one that was redirected to holds a signature.
		return nil, transientError{error: fmt.Errorf("cannot reach %s: %w", request.URL.Host, failure.Err)}
	}
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	_ = response.Body.Close()
	return nil, c.refusal(request.URL.Host, response)
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case next.Method == http.MethodHead && next.Response.Header.Get("X-Linked-Size") != "":
		return http.ErrUseLastResponse
	case len(via) >= 10:
		return errors.New("too many redirects")
	case next.URL.Host != via[0].URL.Host || next.URL.Scheme != via[0].URL.Scheme:
		next.Header.Del("Authorization")
	}
	return nil
}

func (c *Client) refusal(host string, response *http.Response) error {
	err := fmt.Errorf("%s answered %d %s", host, response.StatusCode, http.StatusText(response.StatusCode))
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return fmt.Errorf("%w: %w", err, fs.ErrNotExist)
	case !c.modelScope && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		err = fmt.Errorf(`%w: there is no such repository, or it needs a valid token, from "hf auth login" or in HF_TOKEN`, err)
		if c.tokenErr != nil {
			err = fmt.Errorf("%w (%w)", err, c.tokenErr)
		}
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return transientError{error: err, answered: true, after: askedWait(response.Header)}
	}
	return err
}
