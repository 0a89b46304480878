package main

import (
	"log/slog"
	"os"

	"nodbot/mcp/gateway/bridge"
)

type connectCommand struct{}

func (connectCommand) Run() error {
	ctx, stop := untilStopped()
	defer stop()
	b, err := bridge.New(os.Getenv("NODBOT_URL"), os.Getenv("NODBOT_TOKEN"), slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err != nil {
		return misuseError{err}
	}
	return b.Serve(ctx, os.Stdin, os.Stdout)
}
