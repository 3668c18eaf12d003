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
	// spare is how many bytes may still be copied for tensors that are not stored in order.
	spare int
}

// parseTorch returns the floating-point tensors of a saved state dict, as views of data.
func parseTorch(data []byte) (model.Tensors, error) {
	file, err := openTorch(data)
	if err != nil {
		return nil, err
	}
	return file.tensors(file.root)
}

// parseTorchWeights is parseTorch with errors that follow the name of the file.
func parseTorchWeights(data []byte) (model.Tensors, error) {
	tensors, err := parseTorch(data)
	for name := range tensors {
		if !tensorName.MatchString(name) {
			return nil, fmt.Errorf("is damaged: tensor %.80q is misnamed", name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	return tensors, nil
}

func openTorch(data []byte) (*torchFile, error) {
	if what := identify(data); what != "" && what != pyTorch && what != zipArchive {
		return nil, errors.New("it is " + what)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("it is cut off, or is not a PyTorch archive: %w", err)
	}
	file := &torchFile{entries: map[string][]byte{}, spare: len(data)}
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
		if call.function == "torch._utils._rebuild_parameter" {
			call = item[pickleCall](call.arguments, 0)
		}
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
		if tensors[name], ok = f.view(format, f.entries[path.Join("data", item[string](storage, 2))], call.arguments); !ok {
			return nil, fmt.Errorf("its tensor %.80q is damaged or empty", name)
		}
	}
	return tensors, nil
}

// view copies a tensor only if its strides are not those of a row-major array, as for a matrix that was transposed.
func (f *torchFile) view(format quant.Type, storage []byte, arguments pickleTuple) (quant.Tensor, bool) {
	const maxAxes = 8
	offset, shape, strides := item[int](arguments, 1), item[pickleTuple](arguments, 2), item[pickleTuple](arguments, 3)
	tensor, width := quant.Tensor{Type: format, Shape: make([]int, len(shape))}, format.Bytes(1)
	count, last, inOrder, stored := 1, offset, true, len(storage)/width
	for axis := range slices.Backward(shape) {
		size, stride := item[int](shape, axis), item[int](strides, axis)
		if size <= 0 || size > stored/count || stride < 0 || len(shape) > maxAxes {
			return tensor, false
		}
		inOrder = inOrder && (size == 1 || stride == count)
		tensor.Shape[axis], count, last = size, count*size, min(last+(size-1)*stride, stored)
	}
	if len(arguments) < 4 || offset < 0 || last >= stored || !inOrder && count*width > f.spare {
		return tensor, false
	}
	if inOrder {
		tensor.Data = storage[offset*width:][:count*width]
		return tensor, true
	}
	f.spare -= count * width
	tensor.Data = make([]byte, 0, count*width)
	var gather func(axis, at int)
	gather = func(axis, at int) {
		for i, stride := 0, item[int](strides, axis); i < tensor.Shape[axis]; i, at = i+1, at+stride {
			if axis < len(shape)-1 {
				gather(axis+1, at)
			} else {
				tensor.Data = append(tensor.Data, storage[at*width:][:width]...)
			}
		}
	}
	gather(0, offset)
	return tensor, true
}

// item returns an element of a tuple, or the zero value if it has none of that type there.
func item[T any](tuple pickleTuple, index int) (value T) {
	if index < len(tuple) {
		value, _ = tuple[index].(T)
	}
	return value
}
