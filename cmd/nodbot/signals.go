package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilStopped ends on TERM or INT. A second one then ends the process at once, which is safe.
func untilStopped() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// catchSignals keeps HUP and USR1, from now on, from ending the process.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGUSR1)
	return signals
}

func (a *app) followSignals(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case received := <-a.signals:
			if received == syscall.SIGHUP {
				a.reloadAndReport(ctx, "SIGHUP")
			} else if err := a.gate.Boost(ctx); err != nil {
				a.log.Error("SIGUSR1 had no effect", "error", err)
			} else {
				a.log.Info("SIGUSR1: manual tools are auto for ten minutes")
			}
		}
	}
}
