package models

import (
	"context"
	"fmt"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models/hub"
)

// Speakers holds the weights of the two networks that tell speakers apart, under the names that their files give them.
type Speakers struct {
	// Segmentation is pyannote's segmentation 3.0, which finds speech, changes of speaker and overlap.
	Segmentation model.Tensors
	// Voices is CAM++, which makes a print of a voice.
	Voices model.Tensors
}

var (
	segmentationFile = speakerFile{
		name: "speaker-segmentation", parse: parseONNX,
		Pinned: hub.Pinned{
			Repository: "onnx-community/pyannote-segmentation-3.0", Revision: "733a93b6473d019a773298e08cefa686894b1854",
			Name: "onnx/model.onnx", Bytes: 5_986_908, SHA256: "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
		},
	}
	voicesFile = speakerFile{
		name: "speaker-voices", parse: parseTorch, onModelScope: true,
		Pinned: hub.Pinned{
			Repository: "iic/speech_campplus_sv_zh_en_16k-common_advanced", Revision: "master",
			Name: "campplus_cn_en_common.pt", Bytes: 28_044_640, SHA256: "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199",
		},
	}
)

func speakerFiles() []speakerFile { return []speakerFile{segmentationFile, voicesFile} }

// OpenSpeakers returns the weights, which it first downloads if need be: Segmentation from Hugging Face, and
// Voices from ModelScope, or from the site in MODELSCOPE_ENDPOINT. No file is parsed unless it has the expected SHA-256.
func OpenSpeakers(ctx context.Context, options Options) (*Speakers, error) {
	var all []model.Tensors
	for _, file := range speakerFiles() {
		path, data, err := file.get(ctx, options)
		if err != nil {
			return nil, err
		}
		tensors, err := file.parse(data)
		if err != nil {
			return nil, fmt.Errorf("model %s: %s: %w", file.name, path, err)
		}
		all = append(all, tensors)
	}
	return &Speakers{Segmentation: all[0], Voices: all[1]}, nil
}

// ListSpeakers returns the networks that OpenSpeakers reads, by the names that Pull and Remove take.
// One that is not on this machine has no Path.
func ListSpeakers() ([]Local, error) {
	var all []Local
	for _, file := range speakerFiles() {
		client, imported, err := file.places(usualHome)
		if err != nil {
			return nil, err
		}
		local := Local{Name: file.name, Bytes: file.Bytes, Speakers: true}
		if local.Imported = exists(imported); local.Imported {
			local.Path = imported
		} else if downloaded := client.Cache.Path(file.Pinned); exists(downloaded) {
			local.Path = downloaded
		}
		all = append(all, local)
	}
	return all, nil
}
