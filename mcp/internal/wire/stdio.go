package wire

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"nodbot/mcp/internal/child"
)

// Stdio starts a command and speaks to it in lines.
func Stdio(command child.Command, o Observer) (*Stream, error) {
	command.Stderr = o.Output
	process, err := child.Start(command)
	if err != nil {
		return nil, err
	}
	go func() {
		<-process.Exited()
		// A child of its own may hold the pipe open for ever.
		_ = process.Stdout.SetReadDeadline(time.Now().Add(time.Second))
	}()
	return newStream(&pipes{process: process, lines: newLines(process.Stdout), turn: make(chan struct{}, 1)}, o), nil
}

type pipes struct {
	process *child.Process
	lines   lines
	turn    chan struct{} // held while writing
}

func (p *pipes) read() ([]byte, error) {
	line, err := p.lines.next()
	if err != nil && !errors.Is(err, ErrTooLarge) {
		err = p.gone("it closed its output")
	}
	return line, err
}

func (p *pipes) gone(otherwise string) error {
	if state := p.process.Exit(); state != nil {
		return fmt.Errorf("it exited (%s)", state)
	}
	return errors.New(otherwise)
}

func (p *pipes) write(ctx context.Context, message []byte) error {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return NotSent(context.Cause(ctx))
	}
	// A line that was begun is finished even if its caller leaves, or the next would be garbled.
	done := make(chan error, 1)
	go func() {
		done <- p.writeLine(message)
		<-p.turn
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *pipes) writeLine(message []byte) error {
	_ = p.process.Stdin.SetWriteDeadline(time.Now().Add(writeLimit))
	written, err := p.process.Stdin.Write(append(message, '\n'))
	if err == nil {
		return nil
	}
	p.process.Stdin.Close()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("it stopped reading its input for %s", writeLimit)
	} else {
		err = p.gone("it closed its input")
	}
	if written < len(message) {
		return NotSent(err)
	}
	return err
}

func (p *pipes) close() { p.process.Stop() }
