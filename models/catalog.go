package models

import (
	"slices"
	"strings"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/parakeet"
)

// Entry is one of OpenAI's models, or NVIDIA's Parakeet.
type Entry struct {
	// Name is what Open takes, and Repository is the model's id on Hugging Face.
	Name, Repository string
	// Of Shape and Parakeet, the one for the other network is zero.
	Shape    model.Shape
	Parakeet parakeet.Shape
	// AlignmentHeads are the cross-attention heads that follow the speech in time.
	AlignmentHeads []model.Head
	// Bytes is the size of the download, to the nearest megabyte.
	Bytes int64
	// Translates is false for the English-only models, turbo and Parakeet.
	Translates bool
}

// Catalog returns OpenAI's models, from the smallest to the largest, then turbo, then Parakeet.
func Catalog() []Entry {
	const english, multilingual, v3 = 51864, 51865, 51866
	entry := func(name, suffix string, megabytes int64, shape model.Shape, heads [][2]int) Entry {
		return Entry{
			Name: name, Repository: "openai/whisper-" + suffix, Shape: shape, AlignmentHeads: toHeads(heads),
			Bytes: megabytes * 1e6, Translates: shape.Vocabulary != english && name != "turbo",
		}
	}
	shape := func(width, encoderLayers, decoderLayers, vocabulary int) model.Shape {
		bands := 80
		if vocabulary == v3 {
			bands = 128
		}
		return model.Shape{
			Bands: bands, Width: width, Vocabulary: vocabulary,
			EncoderLayers: encoderLayers, DecoderLayers: decoderLayers, EncoderHidden: 4 * width, DecoderHidden: 4 * width,
			AudioPositions: audioPositions, TextPositions: textPositions,
		}
	}
	return []Entry{
		entry("tiny", "tiny", 151, shape(384, 4, 4, multilingual), [][2]int{
			{2, 2}, {3, 0}, {3, 2}, {3, 3}, {3, 4}, {3, 5},
		}),
		entry("tiny.en", "tiny.en", 151, shape(384, 4, 4, english), [][2]int{
			{1, 0}, {2, 0}, {2, 5}, {3, 0}, {3, 1}, {3, 2}, {3, 3}, {3, 4},
		}),
		entry("base", "base", 290, shape(512, 6, 6, multilingual), [][2]int{
			{3, 1}, {4, 2}, {4, 3}, {4, 7}, {5, 1}, {5, 2}, {5, 4}, {5, 6},
		}),
		entry("base.en", "base.en", 290, shape(512, 6, 6, english), [][2]int{
			{3, 3}, {4, 7}, {5, 1}, {5, 5}, {5, 7},
		}),
		entry("small", "small", 967, shape(768, 12, 12, multilingual), [][2]int{
			{5, 3}, {5, 9}, {8, 0}, {8, 4}, {8, 7}, {8, 8}, {9, 0}, {9, 7}, {9, 9}, {10, 5},
		}),
		entry("small.en", "small.en", 967, shape(768, 12, 12, english), [][2]int{
			{6, 6}, {7, 0}, {7, 3}, {7, 8}, {8, 2}, {8, 5}, {8, 7}, {9, 0}, {9, 4}, {9, 8}, {9, 10}, {10, 0},
			{10, 1}, {10, 2}, {10, 3}, {10, 6}, {10, 11}, {11, 2}, {11, 4},
		}),
		entry("medium", "medium", 3056, shape(1024, 24, 24, multilingual), [][2]int{
			{13, 15}, {15, 4}, {15, 15}, {16, 1}, {20, 0}, {23, 4},
		}),
		entry("medium.en", "medium.en", 3056, shape(1024, 24, 24, english), [][2]int{
			{11, 4}, {14, 1}, {14, 12}, {14, 14}, {15, 4}, {16, 0}, {16, 4}, {16, 9}, {17, 12}, {17, 14}, {18, 7}, {18, 10},
			{18, 15}, {20, 0}, {20, 3}, {20, 9}, {20, 14}, {21, 12},
		}),
		entry("large-v1", "large", 6173, shape(1280, 32, 32, multilingual), [][2]int{
			{9, 19}, {11, 2}, {11, 4}, {11, 17}, {22, 7}, {22, 11}, {22, 17}, {23, 2}, {23, 15},
		}),
		entry("large-v2", "large-v2", 6173, shape(1280, 32, 32, multilingual), [][2]int{
			{10, 12}, {13, 17}, {16, 11}, {16, 12}, {16, 13}, {17, 15}, {17, 16}, {18, 4}, {18, 11}, {18, 19}, {19, 11}, {21, 2},
			{21, 3}, {22, 3}, {22, 9}, {22, 12}, {23, 5}, {23, 7}, {23, 13}, {25, 5}, {26, 1}, {26, 12}, {27, 15},
		}),
		entry("large-v3", "large-v3", 3087, shape(1280, 32, 32, v3), [][2]int{
			{7, 0}, {10, 17}, {12, 18}, {13, 12}, {16, 1}, {17, 14}, {19, 11}, {21, 4}, {24, 1}, {25, 6},
		}),
		entry("turbo", "large-v3-turbo", 1618, shape(1280, 32, 4, v3), [][2]int{
			{2, 4}, {2, 11}, {3, 3}, {3, 6}, {3, 11}, {3, 14},
		}),
		{Name: "parakeet", Repository: "nvidia/parakeet-tdt-0.6b-v3", Parakeet: parakeet.V3, Bytes: 2509e6},
	}
}

// The lengths of a window and of its transcript, in every model.
const (
	audioPositions = 1500
	textPositions  = 448
)

var aliases = map[string]string{"large": "large-v3", "large-v3-turbo": "turbo", "parakeet-tdt-0.6b-v3": "parakeet"}

// Lookup finds a model by its name or its repository, in any case. As in
// openai/whisper, "large" is large-v3, and "large-v3-turbo" is turbo.
func Lookup(name string) (Entry, bool) {
	name = strings.ToLower(name)
	return findEntry(func(e Entry) bool { return e.Name == name || e.Name == aliases[name] || e.Repository == name })
}

func findEntry(match func(Entry) bool) (Entry, bool) {
	catalog := Catalog()
	if i := slices.IndexFunc(catalog, match); i >= 0 {
		return catalog[i], true
	}
	return Entry{}, false
}

// relative returns the model that a checkpoint was converted or tuned from, going
// by its shape. large-v1 has the shape of large-v2, so it must be named as well.
func relative(shape model.Shape, name string) (Entry, bool) {
	return findEntry(func(e Entry) bool {
		return e.Shape == shape && (e.Name != "large-v1" || strings.Contains(name, e.Name))
	})
}

// alignmentHeads returns the heads that a checkpoint declares, or else those of
// its relative, or else those of the upper half of the decoder.
func alignmentHeads(declared []model.Head, shape model.Shape, name string) []model.Head {
	// The scores of each head take megabytes for every sequence.
	const maxHeads = 40
	outside := func(h model.Head) bool {
		return h.Layer < 0 || h.Layer >= shape.DecoderLayers || h.Index < 0 || h.Index >= shape.Heads()
	}
	// A distilled model may still list the heads of its deeper teacher.
	if len(declared) > 0 && !slices.ContainsFunc(declared, outside) {
		return declared[max(0, len(declared)-maxHeads):]
	}
	if entry, ok := relative(shape, name); ok {
		return entry.AlignmentHeads
	}
	var heads []model.Head
	for layer := shape.DecoderLayers / 2; layer < shape.DecoderLayers; layer++ {
		for index := range shape.Heads() {
			heads = append(heads, model.Head{Layer: layer, Index: index})
		}
	}
	return heads[max(0, len(heads)-maxHeads):]
}

func toHeads(pairs [][2]int) []model.Head {
	var heads []model.Head
	for _, pair := range pairs {
		heads = append(heads, model.Head{Layer: pair[0], Index: pair[1]})
	}
	return heads
}
