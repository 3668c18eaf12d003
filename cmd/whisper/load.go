package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/tokenizer"
)

const (
	modelCategory  = "Model and device"
	modelVariable  = "WHISPER_MODEL"
	deviceVariable = "WHISPER_DEVICE"
)

// modelFlags are read by loadModel.
func modelFlags() []cli.Flag {
	return append(deviceFlags(),
		&cli.StringFlag{Category: modelCategory, Name: "model", Aliases: []string{"m"}, EnvVars: []string{modelVariable},
			Usage: "`NAME` of a size, parakeet, a Hugging Face id, a folder, or a .bin or .pt file", DefaultText: "turbo on a fast GPU, else small"},
		&cli.PathFlag{Category: modelCategory, Name: "adapter", Usage: "merge the LoRA adapter in `DIR` into the model, by default the one that it was trained on"},
		&cli.IntFlag{Category: modelCategory, Name: "batch-size", Usage: "decode `N` windows side by side", DefaultText: "by memory"},
	)
}

// deviceFlags are read by deviceOptions.
func deviceFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: modelCategory, Name: "device", Value: "auto", EnvVars: []string{deviceVariable},
			Usage: "run on `DEVICE` auto, cpu, cuda[:N] or vulkan[:N]"},
		&cli.StringFlag{Category: modelCategory, Name: "precision", Value: "auto", Usage: "compute in `TYPE` auto, f32, f16, int8 or fp8"},
		&cli.IntFlag{Category: modelCategory, Name: "threads", Usage: "compute on `N` CPU threads", DefaultText: "all cores"},
		&cli.StringFlag{Category: modelCategory, Name: "gpu-tier", EnvVars: []string{"WHISPER_GPU_TIER"},
			Usage: "force the GPU `KERNELS` (see whisper devices)"},
		&cli.StringFlag{Category: modelCategory, Name: "cpu-level", EnvVars: []string{"WHISPER_CPU_LEVEL"},
			Usage: "force the CPU `KERNELS` (see whisper devices)"},
	}
}

func deviceOptions(c *cli.Context) whisper.Options {
	return whisper.Options{
		Device: c.String("device"), Precision: c.String("precision"), Threads: c.Int("threads"),
		GPUTier: c.String("gpu-tier"), CPULevel: c.String("cpu-level"),
	}
}

// modelCall is a model that has been asked for.
type modelCall struct {
	name    string
	options whisper.Options
}

func modelFromFlags(c *cli.Context) modelCall {
	call := modelCall{c.String("model"), deviceOptions(c)}
	call.options.BatchSize, call.options.Adapter = c.Int("batch-size"), c.Path("adapter")
	return call
}

// load loads the model, showing its download, and checks that it can serve the request.
func (m modelCall) load(ctx context.Context, screen *display, request whisper.Request) (*whisper.Model, error) {
	if err := m.checkEntry(request); err != nil {
		return nil, err
	}
	m.options.Notice, m.options.Download = screen.Notice, screen.download
	model, err := whisper.Load(ctx, m.name, m.options)
	if err != nil {
		return nil, err
	}
	if err := model.Check(request); err != nil {
		_ = model.Close() // it has done nothing
		return nil, err
	}
	return model, nil
}

// checkEntry refuses what a listed model cannot do, before it is downloaded.
func (m modelCall) checkEntry(r whisper.Request) (err error) {
	switch entry, listed := models.Lookup(m.name); {
	case entry.IsParakeet():
		_, err = request.Parakeet().Check(r)
	case listed && r.Translate && !entry.Translates:
		err = usagef("%s cannot translate: use large-v3, or medium, small, base or tiny", m.name)
	case (listed || m.name == "") && !slices.Equal(r.Languages, []string{"auto"}): // it has no language that a fine-tune added
		if _, err := parseList(strings.Join(r.Languages, ","), tokenizer.ParseTag); err != nil {
			return usageError{err}
		}
	}
	return err
}

// describeModel says what runs where, and why not on a GPU.
func describeModel(info whisper.Info) string {
	line := fmt.Sprintf("running %s on %s", info.Name, info.Device)
	if info.PassedOver != nil {
		line += fmt.Sprint("; not on a GPU: ", info.PassedOver)
	}
	return line
}
