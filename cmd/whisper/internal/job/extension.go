package job

import (
	"path/filepath"
	"slices"
	"strings"
)

// HasMediaExtension reports whether a name ends as those of audio and video files do.
func HasMediaExtension(name string) bool {
	return slices.Contains(mediaExtensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(name), ".")))
}
