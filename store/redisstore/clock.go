package redisstore

import (
	"sync/atomic"
	"time"
)

// clock follows the server's clock with this machine's monotonic one.
type clock struct {
	start  time.Time
	offset atomic.Int64
}

func (c *clock) now() time.Time {
	return time.Unix(0, c.local(time.Now())+c.offset.Load()).UTC()
}

func (c *clock) local(t time.Time) int64 { return c.start.UnixNano() + int64(t.Sub(c.start)) }

// observe takes a time that the server read between sent and now. It moves the
// offset only as far as that proves it wrong, so a slow reply adds no jitter.
func (c *clock) observe(server, sent time.Time) {
	least := server.UnixNano() - c.local(time.Now())
	most := server.Add(time.Microsecond).UnixNano() - c.local(sent)
	offset := c.offset.Load()
	c.offset.CompareAndSwap(offset, min(max(offset, least), most))
}
