package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper/models"
)

func modelsCommand() *cli.Command {
	return &cli.Command{Name: "models", Usage: "list, download, import, remove and convert models", Subcommands: []*cli.Command{
		{Name: "list", Usage: "list OpenAI's models, Parakeet, the networks for speakers, and all that are on this machine", Action: listModels},
		{Name: "pull", Usage: "download models, or verify, mend and update them", ArgsUsage: "NAME|ID ...", Action: pullModels},
		{Name: "import", Usage: "keep a copy of a model under a name", ArgsUsage: "FOLDER|FILE [NAME]", Action: importModel},
		{Name: "remove", Usage: "delete downloaded or imported models", ArgsUsage: "NAME|ID ...", Action: removeModels},
		{
			Name: "convert", Usage: "write a model as a whisper.cpp file", ArgsUsage: "MODEL OUT.bin", Action: convertModel,
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "type", Aliases: []string{"t"}, Value: "f16", Usage: "store the weights as `TYPE` " + strings.Join(models.GGMLTypes(), ", ")},
				&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`, in place of OUT.bin"},
				&cli.BoolFlag{Name: "overwrite", Usage: "replace a whisper.cpp file that exists"},
			},
		},
	}}
}

func listModels(c *cli.Context) error {
	if c.Args().Present() {
		return usagef("list takes no arguments")
	}
	locals, err := models.List()
	if err != nil {
		return err
	}
	speakers, err := models.ListSpeakers()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSIZE\tSTATE\tPATH")
	row := func(local models.Local) {
		state := "downloaded"
		switch {
		case local.Imported:
			state = "imported"
		case local.Tool != "":
			state = local.Tool
		case local.Path == "":
			state, local.Path = "available", "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", local.Name, formatBytes(local.Bytes), state, local.Path)
	}
	for _, local := range locals {
		row(local)
	}
	for _, entry := range models.Catalog() {
		if !slices.ContainsFunc(locals, func(local models.Local) bool { return local.Name == entry.Name }) {
			row(models.Local{Name: entry.Name, Bytes: entry.Bytes})
		}
	}
	for _, local := range speakers {
		row(local)
	}
	return table.Flush()
}

func formatBytes(n int64) string {
	if n >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(n)/1e9)
	}
	return fmt.Sprintf("%.0f MB", float64(n)/1e6)
}

func pullModels(c *cli.Context) error {
	screen := newDisplay(c, false)
	return eachModel(c, "%s is in %s", func(name string) (string, error) {
		defer screen.close()
		return models.Pull(c.Context, name, models.Options{Progress: screen.download, Warn: screen.Notice})
	})
}

func removeModels(c *cli.Context) error { return eachModel(c, "removed %s from %s", models.Remove) }

// eachModel acts on each argument until one fails, and reports its name and its path.
func eachModel(c *cli.Context, report string, act func(name string) (path string, err error)) error {
	if !c.Args().Present() {
		return usagef("name a model (see whisper models list)")
	}
	for _, name := range c.Args().Slice() {
		path, err := act(name)
		if err != nil {
			return asUsage(err)
		}
		notice(c, report, name, path)
	}
	return nil
}

func asUsage(err error) error {
	if errors.Is(err, models.ErrUnknown) || errors.Is(err, models.ErrOutput) {
		return usageError{err}
	}
	return err
}

func importModel(c *cli.Context) error {
	if c.NArg() < 1 || c.NArg() > 2 {
		return usagef("give a folder or a file, and optionally a name for it")
	}
	local, err := models.Import(c.Context, c.Args().First(), models.ImportOptions{Name: c.Args().Get(1)})
	switch {
	case err == nil && local.Speakers:
		notice(c, "imported %s to %s: --diarize uses it", local.Name, local.Path)
	case err == nil:
		notice(c, "imported to %s: use it with --model %s", local.Path, local.Name)
	}
	return err
}

func convertModel(c *cli.Context) error {
	args := c.Args().Slice()
	if c.IsSet("output") {
		args = append(args, c.String("output"))
	}
	if len(args) != 2 {
		return usagef("give a model, and the file to write")
	}
	name, path, format := args[0], args[1], strings.ToLower(c.String("type"))
	if !slices.Contains(models.GGMLTypes(), format) {
		return usagef("cannot write the type %q: give one of %s", format, strings.Join(models.GGMLTypes(), ", "))
	}
	screen := newDisplay(c, false)
	err := models.Convert(c.Context, name, path, models.ConvertOptions{
		Options:     models.Options{Progress: screen.download, Warn: screen.Notice},
		GGMLOptions: models.GGMLOptions{Type: format},
		Overwrite:   c.Bool("overwrite"),
	})
	screen.close()
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s exists (--overwrite replaces it)", path)
	case err == nil:
		notice(c, "wrote %s in %s to %s", name, format, path)
	}
	return asUsage(err)
}
