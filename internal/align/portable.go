//go:build !amd64 && !arm64

package align

const accelerated = false

var (
	greatestVector  = greatestPlain
	rootsVector     = rootsPlain
	addScaledVector = addScaledPlain
	sumVector       = sumPlain
	logsVector      = logsPlain
	expsVector      = expsPlain
)
