//go:build !nocuda && (amd64 || arm64)

package vk

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func openLoader() (getInstanceProcAddr uintptr, err error) {
	handle, err := windows.LoadLibraryEx("vulkan-1.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return 0, fmt.Errorf("%w (vulkan-1.dll: %w)", ErrNoDriver, err)
	}
	return windows.GetProcAddress(handle, "vkGetInstanceProcAddr")
}
