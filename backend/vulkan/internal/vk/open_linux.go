//go:build !nocuda && (amd64 || arm64)

package vk

import (
	"fmt"
	"runtime"

	"github.com/ebitengine/purego"
)

func openLoader() (getInstanceProcAddr uintptr, err error) {
	// The dynamic linker keeps its error message for each thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen("libvulkan.so.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, fmt.Errorf("%w (%w)", ErrNoDriver, err)
	}
	return purego.Dlsym(handle, "vkGetInstanceProcAddr")
}
