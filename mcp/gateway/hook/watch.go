package hook

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const watchMillis = 100

// WhileAgentLives returns a context that ends once nobody could take the hook's answer, even after
// a SIGKILL: its parent has ended or, where a shell stands between, the reader of its output has.
func WhileAgentLives(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	parent := os.Getppid()
	go func() {
		defer cancel(errors.New("the agent that asked has gone"))
		output := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLHUP}}
		for os.Getppid() == parent && ctx.Err() == nil {
			if ready, _ := unix.Poll(output, watchMillis); ready <= 0 {
				continue
			}
			if output[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0 {
				return
			}
			output[0].Fd = -1 // it is of a kind that cannot be watched
		}
	}()
	return ctx
}
