package models

import (
	"archive/zip"
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// smallPickle is an OrderedDict with attributes, whose "w" is 2 by 2 values from the second of storage "0" on.
const smallPickle = "\x80\x02ccollections\nOrderedDict\nq\x00)R(X\x01\x00\x00\x00w" +
	"ctorch._utils\n_rebuild_tensor_v2\n((X\x07\x00\x00\x00storagectorch\nFloatStorage\nX\x01\x00\x00\x000X\x03\x00\x00\x00cpuK\x05tQ" +
	"K\x01K\x02K\x02\x86K\x02K\x01\x86\x89h\x00)RtRu}b."

func smallTorch(pickle string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	must(must(archive.CreateHeader(&zip.FileHeader{Name: "a/data.pkl"})).Write([]byte(pickle)))
	must(must(archive.CreateHeader(&zip.FileHeader{Name: "a/data/0"})).Write(quant.FromFloat32([]float32{0, 1, 2, 3, 4}, 5).Data))
	must(0, archive.Close())
	return out.Bytes()
}

func twoByTwo() model.Tensors {
	return model.Tensors{"w": quant.FromFloat32([]float32{1, 2, 3, 4}, 2, 2)}
}

func TestTorchIsReadAsData(t *testing.T) {
	if got := must(parseTorch(smallTorch(smallPickle))); !reflect.DeepEqual(got, twoByTwo()) {
		t.Errorf("the tensors are %v", got)
	}
	transposed := must(parseTorch(smallTorch(strings.Replace(smallPickle, "K\x02K\x01\x86", "K\x01K\x02\x86", 1))))
	if got := transposed["w"].Float32s(); !reflect.DeepEqual(got, []float32{1, 3, 2, 4}) {
		t.Errorf("the transposed tensor is %v", got)
	}
	for _, test := range []struct{ from, to, cause string }{
		{"torch._utils\n_rebuild_tensor_v2", "builtins\nprint", "not a tensor"},
		{"FloatStorage", "DoubleStorage", "only F32"},
		{"QK\x01", "QK\x02", "damaged"},
		{"K\x02K\x01\x86", "K\x01K\x03\x86", "damaged"},
		{"X\x01\x00\x00\x00w", "X\xff\xff\xff\xffw", "damaged"},
		{"}b.", "}b", "damaged"},
		{"}b.", "\x93.", "0x93"},
	} {
		_, err := parseTorch(smallTorch(strings.Replace(smallPickle, test.from, test.to, 1)))
		wantError(t, err, test.cause)
	}
}

func FuzzTorch(f *testing.F) {
	f.Add(smallPickle)
	f.Add("(]q\x00(NG12345678J1234eh\x00a\x86N.")
	f.Fuzz(func(t *testing.T, pickle string) {
		tensors, _ := parseTorch(smallTorch(pickle))
		for name, tensor := range tensors {
			if tensor.Len() < 1 || len(tensor.Data) < 2*tensor.Len() {
				t.Errorf("%q has %d bytes for the shape %v", name, len(tensor.Data), tensor.Shape)
			}
		}
	})
}
