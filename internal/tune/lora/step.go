package lora

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// Example is a window and the tokens that go with it.
type Example struct {
	// Mel is the spectrogram, in f16 as [frames][bands]. A frozen encoder needs none.
	Mel []byte
	// Encoded is what Encode gave for the window. It is needed by a frozen encoder, and where a token is Kept.
	Encoded []byte
	Tokens  []Token
}

// Token is a token, and how the model is to predict it. The first of an example is not predicted.
type Token struct {
	ID int32
	// Given weighs the token's cross-entropy. Kept weighs the distance from what the model predicts there without the adapter.
	Given, Kept float32
	// Hidden keeps it from the tokens after it, which then have to go by the sound.
	Hidden bool
}

// lengthStep is what an example's length is rounded up to. Each length has a graph.
const lengthStep = 32

type graphKey struct {
	// length is 0 for the encoder alone.
	length        int
	learns, keeps bool
}

// Encode returns the encoder's output for each spectrogram without the adapter, in f16.
func (n *Network) Encode(mels [][]byte) (encoded [][]byte, err error) {
	size := n.encoder.taught.Bytes() / n.Windows
	for batch := range slices.Chunk(mels, n.Windows) {
		n.uploadWindows(n.work.mel, len(batch), func(i int) []byte { return batch[i] })
		n.replay(graphKey{})
		data := make([]byte, len(batch)*size)
		n.stream.DownloadBytes(data, n.encoder.taught.View(0, kernels.Uint8, len(data)))
		encoded = slices.AppendSeq(encoded, slices.Chunk(data, size))
	}
	return encoded, n.stream.Wait()
}

// Halves returns values as an Example holds them.
func Halves(values []float32) []byte {
	return quant.FromFloat32(values, len(values)).Convert(quant.F16).Data
}

// Score has means over tokens, weighted by their Given.
type Score struct {
	// Loss is the cross-entropy.
	Loss float64
	// Missed is the share of tokens that get less than even odds, with a soft edge. Like the errors in
	// a transcript, and unlike Loss, it does not rise as a model grows sure of what it has always got wrong.
	Missed float64
}

// Score rates an adapter, which need not be the network's own.
func (n *Network) Score(adapter []float32, examples []Example) (Score, error) {
	o := &n.optimizer
	n.stream.Upload(o.Rounded, adapter)
	defer n.stream.Elementwise(gpu.Elementwise{In: o.Weights, Out: o.Rounded})
	return n.run(examples, false)
}

// Step changes the adapter by one step of AdamW on the examples, and returns their Score before it.
func (n *Network) Step(examples []Example, rate float64) (Score, error) {
	score, err := n.run(examples, true)
	if err != nil {
		return score, err
	}
	n.update(rate)
	return score, n.stream.Err()
}

// run adds to the gradients, if it learns, those of the mean over all tokens by both their weights.
func (n *Network) run(examples []Example, learns bool) (score Score, err error) {
	var given, kept float64
	for _, example := range examples {
		if count := len(example.Tokens); count < 2 || count > n.shape.TextPositions+1 {
			return score, fmt.Errorf("an example has %d tokens, not from 2 to %d", count, n.shape.TextPositions+1)
		}
		for _, token := range example.Tokens[1:] {
			given, kept = given+float64(token.Given), kept+float64(token.Kept)
		}
	}
	for batch := range slices.Chunk(examples, n.Windows) {
		key := n.uploadText(batch, float32(1/(given+kept)))
		key.learns, key.keeps = learns, key.keeps && learns
		if !n.FrozenEncoder {
			n.uploadWindows(n.work.mel, len(batch), func(i int) []byte { return batch[i].Mel })
		}
		if n.FrozenEncoder || key.keeps {
			n.uploadWindows(n.encoder.taught, len(batch), func(i int) []byte { return batch[i].Encoded })
		}
		n.replay(key)
		losses := make([]float32, n.Windows*key.length)
		n.stream.Download(losses, n.head.losses.Slice(0, len(losses)))
		if err := n.stream.Wait(); err != nil {
			return score, err
		}
		for i, example := range batch {
			for at, token := range example.Tokens[1:] {
				weight, loss := float64(token.Given)/max(given, 1e-9), float64(losses[i*key.length+at])
				score.Loss += weight * loss
				score.Missed += weight * (1 - 1/(1+math.Pow(math.Expm1(loss), 2)))
			}
		}
	}
	return score, nil
}

// uploadWindows fills a tensor with a part for each window. The last one stands in for those that are missing.
func (n *Network) uploadWindows(to *gpu.Tensor, count int, window func(int) []byte) {
	size := to.Bytes() / n.Windows
	n.stream.UploadFunc(to, func(part []byte, offset int) {
		for done := 0; done < len(part); {
			done += copy(part[done:], window(min((offset+done)/size, count-1))[(offset+done)%size:size])
		}
	})
}

// uploadText embeds the tokens, and sets each row's target and factors. Rows of padding have no target.
func (n *Network) uploadText(batch []Example, factor float32) (key graphKey) {
	for _, example := range batch {
		key.length = max(key.length, min(quant.RoundUp(len(example.Tokens)-1, lengthStep), n.shape.TextPositions))
	}
	rows, width := n.Windows*key.length, n.shape.Width
	embedded, own, taught := make([]float32, rows*width), make([]float32, rows), make([]float32, rows)
	targets := slices.Repeat([]int32{-1}, rows)
	vector := func(values []float32, row int) blas32.Vector {
		return blas32.Vector{N: width, Inc: 1, Data: values[row*width:][:width]}
	}
	for i, example := range batch {
		for at, next := range example.Tokens[1:] {
			row := i*key.length + at
			if last := example.Tokens[at]; !last.Hidden {
				n.embeddings.ReadFloat32(vector(embedded, row).Data, int(last.ID)*width)
			}
			blas32.Axpy(1, vector(n.textPositions, at), vector(embedded, row))
			targets[row], own[row], taught[row] = next.ID, factor*(next.Given+next.Kept), factor*next.Kept
			key.keeps = key.keeps || next.Kept != 0
		}
	}
	s := n.stream
	s.Upload(n.work.embedded.Slice(0, rows), embedded)
	s.UploadInts(n.head.targets.Slice(0, rows), targets)
	s.Upload(n.head.ownFactors.Slice(0, rows), own)
	s.Upload(n.head.taughtFactors.Slice(0, rows), taught)
	return key
}

func (n *Network) replay(key graphKey) {
	if n.graphs[key] == nil {
		n.graphs[key] = n.stream.Capture(func() { n.record(key) })
	}
	n.stream.Replay(n.graphs[key])
}

// record is the whole way through the network, and back.
func (n *Network) record(key graphKey) {
	audio := pass{Network: n, rows: n.Windows * n.shape.AudioPositions, plain: key.length == 0}
	if audio.plain {
		audio.encode()
		return
	}
	text := pass{Network: n, rows: n.Windows * key.length, audio: n.encoder.taught}
	var taught *gpu.Tensor
	if key.keeps {
		plain := text
		plain.plain = true
		taught = plain.decode()
	}
	if !n.FrozenEncoder {
		text.audio, text.audioGradient = audio.encode(), n.work.audioGradient
		n.stream.Zero(text.audioGradient)
	}
	text.rate(text.decode(), taught, key.learns)
	if !key.learns {
		return
	}
	text.backward(&n.decoder, text.own(n.head.outGradient))
	if !n.FrozenEncoder {
		audio.backward(&n.encoder, text.audioGradient)
	}
}
