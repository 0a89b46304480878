package main

import (
	"os"

	"nodbot/cmd/nodbot/config"
)

type schemaCommand struct{}

func (schemaCommand) Run() error {
	_, err := os.Stdout.Write(config.Schema())
	return err
}
