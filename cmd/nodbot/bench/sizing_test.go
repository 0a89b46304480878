package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// BenchmarkSizing finds what a call costs Redis, whose one thread is the limit however many replicas share it.
func BenchmarkSizing(b *testing.B) {
	const crowd = 64
	team := newTeam(b, "redis", gatewayConfig(crowd))
	bot := team.Start()
	c, server := connect(b, bot.URL+"/mcp", "echo_get"), redis.NewClient(&redis.Options{Addr: team.Redis.Addr()})
	defer server.Close()
	usage := func() (seconds, bytes float64) {
		info := must(server.Info(b.Context()).Result())
		return number(info, "used_cpu_sys") + number(info, "used_cpu_user"), number(info, "used_memory")
	}
	c.flood(b, crowd, time.Second)

	secondsBefore, bytesBefore := usage()
	ownBefore, _ := process(bot.PID()).activity()
	calls, rate := c.flood(b, crowd, 5*time.Second)
	seconds, bytes := usage()
	own, _ := process(bot.PID()).activity()
	each := (seconds - secondsBefore) / calls
	inform("Redis's CPU for an auto call", "redis", fmt.Sprintf("%.2f ms, so %.0f calls a second on one core", each*1000, 1/each),
		fmt.Sprintf("nodbot's %s; %.0f calls a second from %d callers", millis((own-ownBefore)/time.Duration(calls)), rate, crowd))
	inform("Redis's memory for an auto call", "redis", fmt.Sprintf("%.1f kB", (bytes-bytesBefore)/calls/1000), fmt.Sprintf("%.0f calls", calls))
}
