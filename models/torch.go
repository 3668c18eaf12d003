package models

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// torchFile is what torch.save writes: a zip archive of a pickle, and of the storages that it refers to.
type torchFile struct {
	// root is the object that was saved.
	root any
	// entries are views of the archive, by their names within its one folder.
	entries map[string][]byte
}

// parseTorch returns the floating-point tensors of a saved state dict, as views of data.
func parseTorch(data []byte) (model.Tensors, error) {
	file, err := openTorch(data)
	if err != nil {
		return nil, err
	}
	return file.tensors(file.root)
}

func openTorch(data []byte) (*torchFile, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("it is not a PyTorch archive: %w", err)
	}
	file := &torchFile{entries: map[string][]byte{}}
	for _, entry := range archive.File {
		at, err := entry.DataOffset()
		if err != nil || entry.Method != zip.Store || at > int64(len(data)) || entry.CompressedSize64 > uint64(len(data[at:])) {
			return nil, fmt.Errorf("its entry %.80q is damaged or compressed", entry.Name)
		}
		_, name, _ := bytes.Cut([]byte(entry.Name), []byte("/"))
		file.entries[string(name)] = data[at:][:entry.CompressedSize64]
	}
	if order, ok := file.entries["byteorder"]; ok && string(order) != "little" {
		return nil, errors.New("it was saved on a big-endian machine")
	}
	file.root, err = unpickle(file.entries["data.pkl"])
	return file, err
}

var torchTypes = map[pickleName]quant.Type{
	"torch.FloatStorage": quant.F32, "torch.HalfStorage": quant.F16, "torch.BFloat16Storage": quant.BF16,
}

// tensors reads a state dict. It leaves out tensors of integers, such as a batch norm's counter.
func (f *torchFile) tensors(saved any) (model.Tensors, error) {
	dict, ok := saved.(pickleDict)
	if !ok {
		return nil, errors.New("it holds no state dict")
	}
	tensors := model.Tensors{}
	for name, value := range dict {
		// The arguments are a storage, an offset, a shape and strides. A storage is "storage", a class and a key.
		call, _ := value.(pickleCall)
		if call.function != "torch._utils._rebuild_tensor_v2" {
			return nil, fmt.Errorf("its entry %.80q is not a tensor", name)
		}
		storage, _ := item[pickleReference](call.arguments, 0).id.(pickleTuple)
		class := item[pickleName](storage, 1)
		if class == "torch.LongStorage" {
			continue
		}
		format, ok := torchTypes[class]
		if !ok {
			return nil, fmt.Errorf("it holds %.80q as %.80q, and only F32, F16 and BF16 are read", name, class)
		}
		if tensors[name], ok = torchView(format, f.entries[path.Join("data", item[string](storage, 2))], call.arguments); !ok {
			return nil, fmt.Errorf("its tensor %.80q is damaged, empty or not contiguous", name)
		}
	}
	return tensors, nil
}

func torchView(format quant.Type, storage []byte, arguments pickleTuple) (quant.Tensor, bool) {
	offset, shape, strides := item[int](arguments, 1), item[pickleTuple](arguments, 2), item[pickleTuple](arguments, 3)
	tensor, count := quant.Tensor{Type: format, Shape: make([]int, len(shape))}, 1
	for axis := range slices.Backward(shape) {
		size := item[int](shape, axis)
		if size <= 0 || size > len(storage)/count || size > 1 && item[int](strides, axis) != count {
			return tensor, false
		}
		tensor.Shape[axis], count = size, count*size
	}
	width := 2
	if format == quant.F32 {
		width = 4
	}
	if len(arguments) < 4 || offset < 0 || (offset+count)*width > len(storage) {
		return tensor, false
	}
	tensor.Data = storage[offset*width:][:count*width]
	return tensor, true
}

// item returns an element of a tuple, or the zero value if it has none of that type there.
func item[T any](tuple pickleTuple, index int) (value T) {
	if index < len(tuple) {
		value, _ = tuple[index].(T)
	}
	return value
}
