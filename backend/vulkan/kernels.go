package vulkan

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/whisper/whisper/backend/vulkan/internal/vk"
	"github.com/whisper/whisper/backend/vulkan/shaders"
	"github.com/whisper/whisper/disk"
)

// constants are a shader's specialization constants, by id. The first is its number of threads.
type constants [32]int

// kernel is a shader with its shapes.
type kernel struct {
	shader string
	// name is what a profile calls it.
	name      string
	constants constants
	// lanes, if not 0, is the size that its subgroups must have.
	lanes int
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// dispatch runs a grid of a kernel, which it compiles at its first use. work is about how many operations that is.
func (d *Device) dispatch(k kernel, x, y int, work float64, spans []vk.Span, arguments ...int) {
	if d.stream.Err() != nil {
		return
	}
	pipeline, known := d.kernels.pipelines[k]
	if !known {
		var err error
		if pipeline, err = k.compile(d.device); err != nil {
			d.stream.Fail(fmt.Errorf("compiling %s: %w", k.shader, err))
			return
		}
		d.kernels.pipelines[k] = pipeline
	}
	d.stream.Dispatch(pipeline, x, y, work, spans, arguments...)
}

func (k kernel) compile(device *vk.Device) (*vk.Pipeline, error) {
	spirv, err := shaders.Compiled.ReadFile("spirv/" + k.shader + ".spv")
	if err != nil {
		return nil, err
	}
	var words []uint32
	for _, constant := range k.constants {
		words = append(words, uint32(constant))
	}
	return device.NewPipeline(k.name, spirv, words, k.lanes)
}

// identity returns a name for an adapter, its driver and these kernels.
func identity(adapter *vk.Adapter) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(append([]byte(adapter.Identity), shaderDigest()...)))
}

var shaderDigest = sync.OnceValue(func() []byte {
	digest := sha256.New()
	names, _ := fs.Glob(shaders.Compiled, "spirv/*") // embedded files are always read
	for _, name := range names {
		spirv, _ := shaders.Compiled.ReadFile(name)
		digest.Write(spirv)
	}
	return digest.Sum(nil)
})

// kernelCache has the compiled kernels, and the file that keeps the driver's form of them. A
// driver may crash on a damaged one, so the file starts with the digest of the rest.
type kernelCache struct {
	pipelines map[kernel]*vk.Pipeline
	path      string
	loaded    int
}

func newKernelCache(dir, identity string) kernelCache {
	c := kernelCache{pipelines: map[kernel]*vk.Pipeline{}}
	if dir != "" {
		c.path = filepath.Join(dir, identity+".pipelines")
	}
	return c
}

// load returns nil unless the file is there and whole.
func (c *kernelCache) load() []byte {
	file, err := os.ReadFile(c.path)
	if err != nil || len(file) < sha256.Size || sha256.Sum256(file[sha256.Size:]) != [sha256.Size]byte(file) {
		return nil
	}
	c.loaded = len(file) - sha256.Size
	return file[sha256.Size:]
}

// save writes the file if there is more to keep. A failure only costs the next run some time.
func (c *kernelCache) save(data []byte) {
	if c.path == "" || len(data) <= c.loaded || os.MkdirAll(filepath.Dir(c.path), 0o755) != nil {
		return
	}
	digest := sha256.Sum256(data)
	_ = disk.Replace(c.path, "", 0o644, func(file *os.File) error {
		_, err := file.Write(slices.Concat(digest[:], data))
		return err
	})
}
