package redisstore

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"nodbot/store"
)

const (
	keyPrefix  = "{nodbot}:"
	metaKey    = keyPrefix + "meta"
	recordsKey = keyPrefix + "records"
)

// keys are in the order that lua/head.lua names them.
var keys = []string{
	metaKey, recordsKey, keyPrefix + "index", keyPrefix + "log", keyPrefix + "commits",
	keyPrefix + "snapshots", keyPrefix + "saved", keyPrefix + "saved-index",
	keyPrefix + "staged", keyPrefix + "staged-index", keyPrefix + "staged-log",
}

var (
	//go:embed lua/head.lua
	headLua string
	//go:embed lua/history.lua
	historyLua string
	//go:embed lua/commit.lua
	commitLua string
	//go:embed lua/read.lua
	readLua string
	//go:embed lua/snapshot.lua
	snapshotLua string
	//go:embed lua/tail.lua
	tailLua string
)

var script = sync.OnceValue(func() *redis.Script {
	format := fmt.Sprintf("local format = %d\n", store.FormatVersion)
	return redis.NewScript(format + headLua + historyLua + commitLua + readLua + snapshotLua + tailLua)
})

// run runs an operation that is harmless to repeat.
func (b *Backend) run(ctx context.Context, args ...any) (r *reply, err error) {
	err = b.retry(ctx, b.timeLimit(args), func(ctx context.Context) error {
		r, err = b.send(ctx, b.client, args)
		return err
	})
	return r, err
}

// send runs an operation once, and loads the script if the server lacks it.
func (b *Backend) send(ctx context.Context, via redis.Scripter, args []any) (*reply, error) {
	sent := time.Now()
	values, err := script().Run(ctx, via, keys, b.withState(args)...).Slice()
	if err != nil {
		return nil, err
	}
	r := &reply{values: values}
	b.clock.observe(time.UnixMicro(r.number()), sent)
	loss := r.text()
	r.mark, r.imported = mark{r.number(), r.number(), r.number()}, loss == "imported"
	r.loss = b.observe(loss, r.mark)
	return r, nil
}

// withState adds the arguments that end every operation's.
func (b *Backend) withState(args []any) []any {
	m, _ := b.history.state()
	return append(slices.Clip(args), b.settings.Load().replicas, m.Began, m.Step, m.Revision)
}

// timeLimit is the timeout, and a tenth of a second more for each megabyte sent.
func (b *Backend) timeLimit(args []any) time.Duration {
	size := 0
	for _, arg := range args {
		if value, ok := arg.([]byte); ok {
			size += len(value)
		}
	}
	return b.timeout + time.Duration(size>>20)*100*time.Millisecond
}

// reply hands out the script's results in order.
type reply struct {
	values []any
	mark   mark
	// loss is set if data is missing, and imported if an import is why.
	loss     error
	imported bool
}

func (r *reply) more() bool    { return len(r.values) > 0 }
func (r *reply) text() string  { return next[string](r) }
func (r *reply) number() int64 { return next[int64](r) }

func next[T any](r *reply) (value T) {
	if r.more() {
		value, _ = r.values[0].(T)
		r.values = r.values[1:]
	}
	return value
}
