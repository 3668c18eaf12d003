// Package vk is as much of Vulkan as compute kernels need, called through the system's loader without cgo.
package vk

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"unsafe"
)

var (
	// ErrNoDriver is wrapped where there is no loader, or no driver behind it.
	ErrNoDriver = errors.New("no Vulkan driver")
	// ErrOutOfMemory is wrapped by a call that the device or the host has no memory for.
	ErrOutOfMemory = errors.New("out of memory")
)

// result is a VkResult.
type result int32

func (r result) err(function string) error {
	switch r {
	case 0, incomplete:
		return nil
	case outOfHostMemory, outOfDeviceMemory:
		return fmt.Errorf("%s: %w", function, ErrOutOfMemory)
	case deviceLost:
		return fmt.Errorf("%s: the device was lost", function)
	case initializationFailed:
		return fmt.Errorf("%s: the driver failed to start", function)
	case incompatibleDriver:
		return ErrNoDriver
	}
	return fmt.Errorf("%s: Vulkan error %d", function, r)
}

// functions are those of an instance or a device, looked up at their first use.
type functions struct {
	// lookup is vkGetInstanceProcAddr or vkGetDeviceProcAddr, and handle what it takes.
	lookup, handle uintptr
	addresses      sync.Map
}

func (f *functions) address(function string) uintptr {
	if address, ok := f.addresses.Load(function); ok {
		return address.(uintptr)
	}
	address := callC(f.lookup, f.handle, uintptr(unsafe.Pointer(cString(function))))
	f.addresses.Store(function, address)
	return address
}

// call runs a function that returns a VkResult. A Go pointer must be converted in
// the argument list, which keeps it alive and off the stack.
//
//go:uintptrescapes
func (f *functions) call(function string, arguments ...uintptr) error {
	address := f.address(function)
	if address == 0 {
		return fmt.Errorf("the Vulkan driver lacks %s", function)
	}
	return result(callC(address, arguments...)).err(function)
}

// do runs a function that returns nothing, of a version or an extension that the driver has.
//
//go:uintptrescapes
func (f *functions) do(function string, arguments ...uintptr) {
	callC(f.address(function), arguments...)
}

// enumerate asks for the length of a list, and then for the list, whose elements start as blank.
func enumerate[T any](blank T, ask func(count *uint32, into *T) error) ([]T, error) {
	var count uint32
	if err := ask(&count, nil); err != nil || count == 0 {
		return nil, err
	}
	list := make([]T, count)
	for i := range list {
		list[i] = blank
	}
	err := ask(&count, &list[0])
	return list[:min(int(count), len(list))], err
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(chars []byte) string {
	text, _, _ := bytes.Cut(chars, []byte{0})
	return string(text)
}

// instance is made once, and lasts as long as the process.
var instance = sync.OnceValues(func() (*functions, error) {
	lookup, err := openLoader()
	if err != nil {
		return nil, err
	}
	global, made := &functions{lookup: lookup}, &functions{lookup: lookup}
	if global.address("vkEnumerateInstanceVersion") == 0 {
		return nil, errors.New("the Vulkan loader is of version 1.0, and 1.2 is needed")
	}
	info := instanceInfo{
		header:           header{sType: typeInstance},
		pApplicationInfo: &applicationInfo{header: header{sType: typeApplication}, pApplicationName: cString("whisper"), apiVersion: version13},
	}
	return made, global.call("vkCreateInstance", uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&made.handle)))
})
