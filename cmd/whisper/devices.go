package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/microphone"
)

func devicesCommand() *cli.Command {
	return &cli.Command{Name: "devices", Usage: "list what a model can run on, and the microphones", Action: listDevices}
}

func listDevices(c *cli.Context) error {
	if c.Args().Present() {
		return usagef("devices takes no arguments")
	}
	devices, noCard := whisper.Devices()
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DEVICE\tNAME\tKERNELS")
	for _, device := range devices {
		name := device.Name
		if device.Memory > 0 {
			name += fmt.Sprintf(", %.0f GiB", float64(device.Memory)/(1<<30))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", device.ID, name, strings.Join(device.Kernels, ", "))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	switch {
	case noCard != nil && len(devices) == 1:
		notice(c, "no GPU: %v", noCard)
	case noCard != nil:
		notice(c, "%v", noCard)
	}
	return listMicrophones(c)
}

func listMicrophones(c *cli.Context) error {
	microphones, err := microphone.List(c.Context)
	if err != nil {
		notice(c, "no microphone: %v", err)
	}
	if len(microphones) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nMICROPHONE\tNAME")
	for _, device := range microphones {
		if device.Default {
			device.Name += " (default)"
		}
		fmt.Fprintf(table, "%s\t%s\n", device.ID, device.Name)
	}
	return table.Flush()
}
