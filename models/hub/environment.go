package hub

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// NewClient returns a client that is set up by the hub's environment variables.
func NewClient() (*Client, error) {
	cache, err := DefaultCache()
	c := newClient(cache, strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"))
	c.Token = strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN")))
	if c.Token == "" && !isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		c.Token, c.tokenErr = storedToken() // public models need none, and a shared HF_HOME may hold another user's
	}
	return c, err
}

func newClient(cache Cache, endpoint string) *Client {
	seconds, _ := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"))
	return &Client{
		Cache:    cache,
		Endpoint: endpoint,
		Offline:  isOn("HF_HUB_OFFLINE"),
		Patience: time.Duration(max(seconds, 30)) * time.Second,
		Pause:    500 * time.Millisecond,
	}
}

var errOffline = errors.New("HF_HUB_OFFLINE is set")

func isOn(variable string) bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv(variable)))
}

var tokenPattern = regexp.MustCompile(`^[[:graph:]]*$`)

// storedToken returns the token that "hf auth login" saved, if any.
func storedToken() (string, error) {
	path, err := pathIn(os.Getenv("HF_TOKEN_PATH"), "token")
	if err != nil {
		return "", err
	}
	data, err := ReadFile(path)
	switch token := strings.TrimSpace(string(data)); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case !tokenPattern.MatchString(token):
		return "", fmt.Errorf("%s does not hold one token in plain ASCII", path)
	default:
		return token, err
	}
}

// Home returns the folder that holds all of Hugging Face's local data.
func Home() (string, error) {
	return Expand(cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface")))
}

// DefaultCache returns the cache that the environment names.
func DefaultCache() (Cache, error) {
	dir, err := pathIn(cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE")), "hub")
	return Cache(dir), err
}

// pathIn returns the path that a variable's value gives or, if that is empty, the name in Home.
func pathIn(value, name string) (string, error) {
	if value != "" {
		return Expand(value)
	}
	home, err := Home()
	return filepath.Join(home, name), err
}

var variablePattern = regexp.MustCompile(`\$(\w+|\{\w+\})`)

// Expand reads a path from the environment as the hub's own client does, since no shell has
// seen one from a unit file or a container's settings. It replaces a leading ~ or ~USER, and
// each $NAME that is set.
func Expand(path string) (string, error) {
	var home string
	if first, _, _ := strings.Cut(filepath.ToSlash(path), "/"); strings.HasPrefix(first, "~") {
		var err error
		if home, err = homeOf(first[1:]); err != nil {
			return "", fmt.Errorf("no place for models at %s (set HF_HOME to a full path): %w", path, err)
		}
		path = path[len(first):]
	}
	return home + variablePattern.ReplaceAllStringFunc(path, func(variable string) string {
		if value, set := os.LookupEnv(strings.Trim(variable, "${}")); set {
			return value
		}
		return variable
	}), nil
}

func homeOf(name string) (string, error) {
	if name == "" {
		return os.UserHomeDir()
	}
	account, err := user.Lookup(name)
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}
