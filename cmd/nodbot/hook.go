package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"nodbot/mcp/gateway/hook"
)

type hookCommand struct {
	Agent         string
	PrintSettings bool
	Wait          time.Duration
	Gateway       string
	FailOnDeny    bool
}

// Run makes every failure a misuse, since exit code 2 is the one that blocks the call. A panic exits with 2 too.
func (c hookCommand) Run() error {
	if err := c.decide(); err != nil {
		return misuseError{err}
	}
	return nil
}

func (c hookCommand) decide() error {
	// Never stopped, so that no signal can end the process on its way out either.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	if c.Wait <= 0 {
		return errors.New("--wait must be longer than nothing, such as 9m")
	}
	agent, err := hook.ParseAgent(c.Agent)
	if err != nil {
		return err
	}
	// Not from .env: the agent can write to the folder that its hook runs in.
	options := hook.Options{
		Agent: agent, URL: os.Getenv("NODBOT_URL"), Token: os.Getenv("NODBOT_TOKEN"), Home: os.Getenv("HOME"),
		Gateway: c.Gateway, Wait: c.Wait, FailOnDeny: c.FailOnDeny,
	}
	if agent == hook.Claude { // another agent that it starts inherits this
		options.Project = os.Getenv("CLAUDE_PROJECT_DIR")
	}
	if !c.PrintSettings {
		if err := hook.Run(hook.WhileAgentLives(ctx), options, os.Stdin, os.Stdout); err != nil {
			return fmt.Errorf("the call is blocked: %w", err)
		}
		return nil
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	settings, advice, err := hook.Settings(program, options)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, advice)
	_, err = fmt.Print(settings)
	return err
}
