//go:build nocuda || !(linux || windows) || !(amd64 || arm64)

package vk

import (
	"fmt"
	"runtime"
)

func openLoader() (getInstanceProcAddr uintptr, err error) {
	return 0, fmt.Errorf("%w that this build for %s/%s can load", ErrNoDriver, runtime.GOOS, runtime.GOARCH)
}

// callC is not reached: without a loader there is no function to call.
func callC(uintptr, ...uintptr) uintptr { return 0 }
