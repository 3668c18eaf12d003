package weights

import (
	"slices"
	"testing"
)

func TestTheRealFilesAreRead(t *testing.T) {
	speakers := Speakers(t)
	if n, shape := len(speakers.Segmentation), speakers.Segmentation["onnx::LSTM_784"].Shape; n != 31 || !slices.Equal(shape, []int{2, 512, 60}) {
		t.Errorf("the segmentation has %d tensors, and a first LSTM of %v", n, shape)
	}
	if n, shape := len(speakers.Voices), speakers.Voices["head.conv1.weight"].Shape; n != 815 || !slices.Equal(shape, []int{32, 1, 3, 3}) {
		t.Errorf("CAM++ has %d tensors, and a first convolution of %v", n, shape)
	}
}
