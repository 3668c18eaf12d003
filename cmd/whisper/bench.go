package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/models"
)

func benchCommand() *cli.Command {
	return &cli.Command{
		Name:      "bench",
		Usage:     "time a device on random weights",
		ArgsUsage: "[SIZE ...]",
		Description: "The work for each 30 s window is one encoder pass, the cross-attention keys and values,\n" +
			"and 100 greedy tokens; for parakeet, 188. Nothing is downloaded. The default sizes are tiny and base.",
		Flags: append(deviceFlags(),
			&cli.StringFlag{Category: modelCategory, Name: "model", Aliases: []string{"m"}, Usage: "`LIST` of sizes, as the arguments are"},
			&cli.StringFlag{Category: modelCategory, Name: "batch-size", Aliases: []string{"batch"}, Value: "1", Usage: "`LIST` of batch sizes"},
			&cli.IntFlag{Name: "repeats", Value: 7, Usage: "report the median of `N` runs"},
			&cli.BoolFlag{Name: "profile", Usage: "also print the time of each GPU kernel"},
		),
		Action: bench,
	}
}

func bench(c *cli.Context) error {
	sizes, err := parseList(strings.Join(append(c.Args().Slice(), c.String("model")), ","), parseSize)
	if err != nil {
		return usageError{err}
	}
	if len(sizes) == 0 {
		sizes = []string{"tiny", "base"}
	}
	batches, err := parseList(c.String("batch-size"), parseInteger)
	if err != nil || len(batches) == 0 || slices.Min(batches) < 1 {
		return usagef("--batch-size %q is not a list of numbers from 1 up", c.String("batch-size"))
	}
	if err := needPositive(c, "repeats"); err != nil {
		return err
	}
	options := whisper.BenchOptions{Options: deviceOptions(c), Repeats: c.Int("repeats"), Profile: c.Bool("profile")}
	headed := false
	for _, size := range sizes {
		for _, options.BatchSize = range batches {
			speed, err := whisper.Bench(c.Context, size, options)
			if err != nil {
				return err
			}
			if !headed {
				headed = true
				fmt.Fprintf(c.App.Writer, "%s, whisper %s\n", strings.Replace(speed.Device, ", "+speed.Precision, "", 1), version())
				fmt.Fprintln(c.App.Writer, "peer          model     batch  encode ms/window  decode ms/step  x real time")
			}
			fmt.Fprintf(c.App.Writer, "%-13s %-9s %5d %17.3f %15.3f %12.1f\n",
				"whisper-"+speed.Precision, size, options.BatchSize, speed.EncodeMillis, speed.StepMillis, speed.RealTime)
			for _, kernel := range speed.Kernels {
				fmt.Fprintf(c.App.Writer, "  %-40s %6d launches %10.3f ms %9.1f us each\n",
					kernel.Name, kernel.Launches, kernel.Millis, 1e3*kernel.Millis/float64(kernel.Launches))
			}
		}
	}
	return nil
}

func parseSize(name string) (string, error) {
	if _, ok := models.Lookup(name); !ok {
		return "", fmt.Errorf("unknown model size %q (see whisper models list)", name)
	}
	return name, nil
}
