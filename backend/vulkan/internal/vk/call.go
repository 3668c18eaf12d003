//go:build !nocuda && (linux || windows) && (amd64 || arm64)

package vk

import "github.com/ebitengine/purego"

// callC calls a C function whose arguments are integers and pointers.
//
//go:uintptrescapes
func callC(function uintptr, arguments ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, arguments...)
	return result
}
