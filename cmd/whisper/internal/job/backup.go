package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// setAside moves a file to the first free name like talk.old-1.txt, and returns that.
func setAside(path string) (backup string, err error) {
	extension := filepath.Ext(path)
	for number := 1; ; number++ {
		backup = fmt.Sprintf("%s.old-%d%s", strings.TrimSuffix(path, extension), number, extension)
		if err := moveToFree(path, backup); !errors.Is(err, fs.ErrExist) {
			return backup, err
		}
	}
}

// moveToFree is os.Rename, except that it replaces nothing.
func moveToFree(path, target string) error {
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_ = file.Close() // it is empty
	if err = os.Rename(path, target); err != nil {
		_ = os.Remove(target) // the first error is the cause
	}
	return err
}

func describeBackup(path, backup string) string {
	return fmt.Sprintf("the earlier %s is kept as %s", path, backup)
}

// Create is os.Create, except that it sets aside a file that holds something, with a notice.
func Create(path string, notice func(message string)) (*os.File, error) {
	old, err := os.Stat(path)
	if err != nil || old.Size() == 0 || (Output{Path: path}).isStream() {
		return os.Create(path)
	}
	target := followLink(path)
	backup, err := setAside(target)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	notice(describeBackup(path, backup))
	return os.OpenFile(target, os.O_RDWR|os.O_CREATE|os.O_EXCL, old.Mode().Perm())
}
