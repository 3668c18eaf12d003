package main

import (
	"io"

	"github.com/urfave/cli/v2"
)

// manualCommand prints the man page, for packages to install.
func manualCommand() *cli.Command {
	return &cli.Command{
		Name:   "manual",
		Hidden: true,
		Action: func(c *cli.Context) error {
			page, err := c.App.ToManWithSection(1)
			if err != nil {
				return err
			}
			_, err = io.WriteString(c.App.Writer, page)
			return err
		},
	}
}
