package speech

import (
	"slices"
	"testing"
)

func TestLulls(t *testing.T) {
	// between puts a loud syllable in the first and the last second of a background of 12 s.
	between := func(background []float32) []float32 {
		return mix(mix(background, tone(0.9, 120, 150, 0.3), 0.05), tone(0.9, 120, 150, 0.3), 11.05)
	}
	faint := tone(0.2, 600, 800, 0.003) // 40 dB down
	whole, parted := []Lull{{rate, 11 * rate}}, []Lull{{rate, 3.5 * rate}, {3.8 * rate, 11 * rate}}
	for name, c := range map[string]struct {
		samples []float32
		want    []Lull
	}{
		"nothing":                  {nil, nil},
		"silence":                  {between(make([]float32, 12*rate)), whole},
		"hiss":                     {between(hiss(12, 0.01)), whole},
		"hum":                      {between(tone(12, 100, 100, 0.02)), whole},
		"a faint voice in silence": {between(mix(make([]float32, 12*rate), faint, 3.55)), parted},
		"a faint voice in hiss":    {between(mix(hiss(12, 0.002), faint, 3.55)), parted},
		"a voice under a hum":      {between(mix(tone(12, 100, 100, 0.02), faint, 3.55)), parted},
		"a held note":              {between(tone(12, 200, 200, 0.2)), nil},
		"a short pause":            {slices.Concat(tone(1, 120, 150, 0.3), make([]float32, 1.9*rate), tone(1, 120, 150, 0.3)), nil},
	} {
		if got := Lulls(c.samples); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
