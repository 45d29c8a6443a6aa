// Yoke is a browser copilot for the terminal.
package main

import (
	"os"

	"yoke/internal/cli"
)

func main() { os.Exit(cli.Main()) }
