package vulkan

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAWholeCacheReachesTheDriver(t *testing.T) {
	dir, data := filepath.Join(t.TempDir(), "new"), []byte("compiled kernels")
	cache := newKernelCache(dir, "card")
	cache.save(data)
	other := newKernelCache(dir, "another card")
	if got := cache.load(); !bytes.Equal(got, data) || other.load() != nil {
		t.Fatalf("got %q, and %q for another card", got, other.load())
	}
	file, err := os.ReadFile(cache.path)
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range [][]byte{nil, file[:5], file[:len(file)-1], bytes.ToUpper(file)} {
		if err := os.WriteFile(cache.path, damaged, 0o644); err != nil || cache.load() != nil {
			t.Errorf("%q was taken, or %v", damaged, err)
		}
	}
}
