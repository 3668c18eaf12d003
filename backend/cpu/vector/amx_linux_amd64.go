package vector

import (
	"sync"

	"golang.org/x/sys/unix"
)

// mayUseTiles asks Linux to let every thread of the process use AMX. The registers make a
// signal's frame about 11 KB. Go's signal stacks have 32 KB, and Linux refuses if other
// code has set up one that is too small.
var mayUseTiles = sync.OnceValue(func() bool {
	const requestPermission, tileData = 0x1023, 18 // ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA
	_, _, errno := unix.Syscall(unix.SYS_ARCH_PRCTL, requestPermission, tileData, 0)
	return errno == 0
})
