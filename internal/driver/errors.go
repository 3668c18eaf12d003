package driver

import "errors"

// Errors that callers tell apart. Others carry the driver's own words.
var (
	ErrNoDriver    = errors.New("no NVIDIA driver is installed")
	ErrOldDriver   = errors.New("the NVIDIA driver is too old")
	ErrNoCard      = errors.New("no NVIDIA GPU is visible")
	ErrOutOfMemory = errors.New("the GPU is out of memory")
)
