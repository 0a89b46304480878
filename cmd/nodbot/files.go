package main

import (
	"fmt"
	"os"
	"path/filepath"

	"nodbot/mcp/files"
)

type filesCommand struct {
	Dir      string
	ReadOnly bool
}

func (c filesCommand) Run() error {
	// The server would make a missing folder, and so hide a typo.
	if _, err := os.Stat(c.Dir); err != nil {
		return misuseError{fmt.Errorf("cannot find the folder; check the path: %w", err)}
	}
	ctx, stop := untilStopped()
	defer stop()
	var hidden []string
	for _, name := range []string{defaultConfig, ".env", "nodbot-data", os.Getenv("NODBOT_DATA_DIR")} {
		if path, err := filepath.Abs(name); err == nil && name != "" {
			hidden = append(hidden, path)
		}
	}
	server, err := files.New(files.Options{Root: c.Dir, ReadOnly: c.ReadOnly, Hidden: hidden})
	if err != nil {
		return misuseError{err}
	}
	defer server.Close()
	if err := server.ServeStdio(ctx, os.Stdin, os.Stdout); ctx.Err() == nil {
		return err
	}
	return nil
}
