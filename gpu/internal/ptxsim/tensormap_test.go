package ptxsim

import (
	"testing"

	"github.com/whisper/whisper/gpu/internal/driver"
)

func TestTensorMapsThatADriverRefuses(t *testing.T) {
	for name, d := range hoppers() {
		c := must(d.Open(0))
		base := must(c.Alloc(1 << 16))
		for fault, spoil := range map[string]func(*driver.TensorMap){
			"misaligned base":   func(m *driver.TensorMap) { m.Base += 8 },
			"misaligned stride": func(m *driver.TensorMap) { m.Strides[0] += 8 },
			"empty tensor":      func(m *driver.TensorMap) { m.Sizes[1] = 0 },
			"tall box":          func(m *driver.TensorMap) { m.Box[1] = 257 },
			"wide box":          func(m *driver.TensorMap) { m.Box[0] = 72 },
			"ragged box":        func(m *driver.TensorMap) { m.Box[0] = 60 },
		} {
			m := driver.TensorMap{Base: base, ElementSize: 2, Sizes: []int{80, 300}, Strides: []int{160}, Box: []int{64, 8}}
			must(c.EncodeTensorMap(m))
			spoil(&m)
			if _, err := c.EncodeTensorMap(m); err == nil {
				t.Errorf("%s takes a map with a %s", name, fault)
			}
		}
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	}
}
