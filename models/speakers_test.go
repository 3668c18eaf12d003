package models

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

func smallONNX() []byte {
	nest := func(message []byte, number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
	}
	weights := nest(nest([]byte("\x08\x02\x08\x02\x10\x01"), onnxTensorName, []byte("w")), onnxTensorRawData, twoByTwo()["w"].Data)
	integer := nest(nest([]byte("\x10\x07"), onnxTensorName, []byte("axis")), onnxTensorRawData, make([]byte, 8))
	return nest([]byte("\x08\x07"), onnxModelGraph, nest(nest(nil, onnxGraphInitializer, weights), onnxGraphInitializer, integer))
}

// speakerHubs stands in for both hubs, with small files pinned in place of the real ones.
type speakerHubs struct {
	files map[string][]byte
	// tokens are the Authorization headers of the requests for each path.
	tokens map[string]string
}

func startSpeakerHubs(t *testing.T) *speakerHubs {
	t.Helper()
	startHub(t)
	h := &speakerHubs{files: map[string][]byte{}, tokens: map[string]string{}}
	pin := func(file *speakerFile, prefix string, data []byte) {
		original := *file
		t.Cleanup(func() { *file = original })
		file.Bytes, file.SHA256 = int64(len(data)), fmt.Sprintf("%x", sha256.Sum256(data))
		h.files[prefix+file.Repository+"/resolve/"+file.Revision+"/"+file.Name] = data
	}
	pin(&segmentationFile, "/", smallONNX())
	pin(&voicesFile, "/models/", smallTorch(smallPickle))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.tokens[r.URL.Path] += r.Header.Get("Authorization")
		if data, ok := h.files[r.URL.Path]; ok {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("MODELSCOPE_ENDPOINT", server.URL)
	return h
}

const voicesPath = "/models/iic/speech_campplus_sv_zh_en_16k-common_advanced/resolve/master/campplus_cn_en_common.pt"

func wantSpeakers(t *testing.T, options Options) {
	t.Helper()
	if got := must(OpenSpeakers(t.Context(), options)); !reflect.DeepEqual(got, &Speakers{twoByTwo(), twoByTwo()}) {
		t.Errorf("the weights are %v", got)
	}
}

func TestSpeakersAreDownloadedOnce(t *testing.T) {
	hubs := startSpeakerHubs(t)
	t.Setenv("HF_TOKEN", "secret")
	done := map[string]int64{}
	wantSpeakers(t, Options{Progress: func(p Progress) { done[p.Model] = p.Done }})
	if done["speaker-voices"] != voicesFile.Bytes || done["speaker-segmentation"] != segmentationFile.Bytes {
		t.Errorf("the downloads ended at %v", done)
	}
	for path, token := range hubs.tokens {
		if (token == "") != (path == voicesPath) {
			t.Errorf("%s was asked for with the token %q", path, token)
		}
	}
	wantLocal(t)
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantSpeakers(t, Options{})

	for _, local := range must(ListSpeakers()) {
		refused(t, local.Name, "does not transcribe")
		write(t, local.Path, make([]byte, local.Bytes))
		t.Setenv("HF_HUB_OFFLINE", "1")
		_, err := OpenSpeakers(t.Context(), Options{})
		wantError(t, err, local.Name, "HF_HUB_OFFLINE", "whisper models import")
		t.Setenv("HF_HUB_OFFLINE", "")
		if path := must(Pull(t.Context(), local.Name, Options{})); path != local.Path {
			t.Errorf("%s was mended in %s", local.Path, path)
		}
	}
	wantSpeakers(t, Options{})
	for i, local := range must(ListSpeakers()) {
		if must(Remove(local.Name)); must(ListSpeakers())[i].Path != "" {
			t.Errorf("%s was not removed", local.Name)
		}
	}
}

func TestSpeakersMustHaveTheirHash(t *testing.T) {
	hubs := startSpeakerHubs(t)
	sound := slices.Clone(hubs.files[voicesPath])
	hubs.files[voicesPath][50] ^= 1
	_, err := OpenSpeakers(t.Context(), Options{})
	wantError(t, err, "checksum", "https://modelscope.cn"+voicesPath, `"whisper models import campplus_cn_en_common.pt"`)

	dir := t.TempDir()
	_, err = Import(t.Context(), write(t, filepath.Join(dir, voicesFile.Name), hubs.files[voicesPath]), ImportOptions{})
	wantError(t, err, voicesFile.Name, "SHA-256")
	renamed := write(t, filepath.Join(dir, "download (1)"), sound)
	_, err = Import(t.Context(), renamed, ImportOptions{Name: "mine"})
	wantError(t, err, "takes no other name")

	must(Remove("speaker-segmentation"))
	t.Setenv("HF_HUB_OFFLINE", "1")
	for i, path := range []string{write(t, filepath.Join(dir, "any.onnx"), smallONNX()), renamed} {
		if local := must(Import(t.Context(), path, ImportOptions{})); local != must(ListSpeakers())[i] || !local.Imported {
			t.Errorf("%s was imported as %+v", path, local)
		}
	}
	must(0, os.RemoveAll(dir))
	wantSpeakers(t, Options{})
	wantLocal(t)
}

func TestAHubThatIsDownFailsAtOnce(t *testing.T) {
	startSpeakerHubs(t)
	tries := 0
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		tries++
		panic(http.ErrAbortHandler)
	}))
	t.Setenv("MODELSCOPE_ENDPOINT", "")
	t.Setenv("MODELSCOPE_DOMAIN", server.URL)
	_, err := Pull(t.Context(), "speaker-voices", Options{})
	server.Close()
	if wantError(t, err, "cannot reach", "by hand"); tries != 1 || errors.Is(err, ErrUnknown) {
		t.Errorf("it gave up after %d tries with %v", tries, err)
	}
}

func TestDamagedONNX(t *testing.T) {
	data := smallONNX()
	_, err := parseONNX(data[:len(data)-1])
	wantError(t, err, "not an ONNX model")
	_, err = parseONNX(bytes.Replace(data, []byte("\x08\x02\x08\x02"), []byte("\x08\x02\x08\x03"), 1))
	wantError(t, err, "16 bytes for the shape [2 3]")
}
