package models

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// maxHeader bounds a safetensors header, which takes many times its size to parse.
const maxHeader = 4 << 20

// parseSafetensors returns views of data. Its errors follow the name of the file.
func parseSafetensors(data []byte) (model.Tensors, error) {
	const lengthSize = 8
	if len(data) <= lengthSize {
		return nil, errors.New("is cut off before its header")
	}
	length := binary.LittleEndian.Uint64(data)
	switch what := identify(data); {
	case data[lengthSize] != '{' && what != "":
		return nil, errors.New("is " + what)
	case data[lengthSize] != '{':
		return nil, errors.New("is damaged, or is not a safetensors file")
	case length > maxHeader:
		return nil, fmt.Errorf("claims a header of %d bytes, and the limit is %d", length, maxHeader)
	case length > uint64(len(data)-lengthSize):
		return nil, errors.New("is cut off inside its header")
	}
	file, err := safetensors.Deserialize(data)
	if err != nil {
		header, body := data[lengthSize:][:length], data[lengthSize+length:]
		if want := claimedBytes(header); want > uint64(len(body)) {
			return nil, fmt.Errorf("is cut off: it has %d of its %d bytes of weights", len(body), want)
		}
		return nil, fmt.Errorf("is damaged: %.200w", err)
	}
	tensors := model.Tensors{}
	for _, named := range file.Tensors() {
		if strings.HasSuffix(named.Name, ".num_batches_tracked") { // A batch norm's counter is no weight.
			continue
		}
		view := named.TensorView
		format, ok := quant.ParseType(view.DType().String())
		if !ok {
			return nil, fmt.Errorf("holds %q as %v, and only F32, F16 and BF16 are read", named.Name, view.DType())
		}
		if !tensorName.MatchString(named.Name) || len(view.Data()) == 0 {
			return nil, fmt.Errorf("is damaged: tensor %.80q is empty or misnamed", named.Name)
		}
		tensor := quant.Tensor{Type: format, Data: view.Data()}
		for _, size := range view.Shape() {
			tensor.Shape = append(tensor.Shape, int(size))
		}
		tensors[named.Name] = tensor
	}
	return tensors, nil
}

// claimedBytes returns how much data a header describes, or 0 if it cannot be read.
func claimedBytes(header []byte) (end uint64) {
	var metadata safetensors.Metadata
	if json.Unmarshal(header, &metadata) == nil {
		for _, info := range metadata.Tensors() {
			end = max(end, info.DataOffsets[1])
		}
	}
	return end
}
