package models

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// The numbers that onnx.proto gives to the fields that are read, and to the type float.
const (
	onnxModelGraph       = 7
	onnxGraphInitializer = 5
	onnxTensorDims       = 1
	onnxTensorType       = 2
	onnxTensorName       = 8
	onnxTensorRawData    = 9
	onnxFloat            = 1
)

// parseONNX returns copies of a model's float initializers. Its graph is not read.
func parseONNX(data []byte) (model.Tensors, error) {
	tensors := model.Tensors{}
	err := eachField(data, func(number protowire.Number, _ uint64, graph []byte) error {
		if number != onnxModelGraph {
			return nil
		}
		return eachField(graph, func(number protowire.Number, _ uint64, tensor []byte) error {
			if number != onnxGraphInitializer {
				return nil
			}
			return addInitializer(tensors, tensor)
		})
	})
	return tensors, err
}

func addInitializer(tensors model.Tensors, message []byte) error {
	tensor, name, isFloat := quant.Tensor{Type: quant.F32}, "", false
	err := eachField(message, func(number protowire.Number, value uint64, content []byte) error {
		switch number {
		case onnxTensorDims:
			tensor.Shape = append(tensor.Shape, int(value))
		case onnxTensorType:
			isFloat = value == onnxFloat
		case onnxTensorName:
			name = string(content)
		case onnxTensorRawData:
			tensor.Data = slices.Clone(content) // which aligns it
		}
		return nil
	})
	if err != nil || !isFloat {
		return err
	}
	if len(tensor.Data) != 4*tensor.Len() {
		return fmt.Errorf("its tensor %.80q has %d bytes for the shape %v", name, len(tensor.Data), tensor.Shape)
	}
	tensors[name] = tensor
	return nil
}

// eachField visits the fields of a protobuf message, with the value of an integer or the content of a nested field.
func eachField(message []byte, visit func(number protowire.Number, value uint64, content []byte) error) error {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return fmt.Errorf("it is not an ONNX model: %w", protowire.ParseError(length))
		}
		_, _, tag := protowire.ConsumeTag(message)
		var value uint64
		var content []byte
		switch kind {
		case protowire.BytesType:
			content, _ = protowire.ConsumeBytes(message[tag:])
		case protowire.VarintType:
			value, _ = protowire.ConsumeVarint(message[tag:])
		}
		if err := visit(number, value, content); err != nil {
			return err
		}
		message = message[length:]
	}
	return nil
}
