package redisstore_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"nodbot/store"
	"nodbot/store/redisstore"
)

// patient is for tests that are not about the timeout.
const patient = "?timeout=30s"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails requires an error that says want, and that is ErrUnknown only if unknown.
func fails(t *testing.T, err error, want string, unknown bool) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, store.ErrUnknown) != unknown || strings.Contains(err.Error(), "s3cret") {
		t.Fatalf("error = %v, want %q with unknown=%v and no password", err, want, unknown)
	}
}

// eventually polls, since Redis announces none of the states that these tests wait for.
func eventually(t testing.TB, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; <-time.After(10 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			must(t, err)
			return
		}
	}
}

// failsWith waits out the time-outs that a busy machine may put before the expected refusal.
func failsWith(t *testing.T, want string, try func() error) {
	t.Helper()
	var err error
	eventually(t, func() error {
		if err = try(); err != nil && !strings.Contains(err.Error(), want) {
			return err
		}
		return nil
	})
	fails(t, err, want, false)
}

func open(t testing.TB, url string) (b *redisstore.Backend) {
	t.Helper()
	eventually(t, func() (err error) { b, err = redisstore.Open(t.Context(), url); return err })
	t.Cleanup(func() { b.Close() })
	return b
}

// admin runs commands on a server, as its operator would.
func admin(t testing.TB, addr string) func(args ...any) any {
	client := redis.NewClient(&redis.Options{Addr: addr, Protocol: 2, ReadTimeout: time.Minute})
	t.Cleanup(func() { client.Close() })
	return func(args ...any) any {
		t.Helper()
		value, err := client.Do(t.Context(), args...).Result()
		must(t, err)
		return value
	}
}

func awaitInfo(t *testing.T, do func(...any) any, want string) {
	t.Helper()
	eventually(t, func() error {
		if info := do("INFO", "all").(string); !strings.Contains(info, want) {
			return errors.New("INFO lacks " + want)
		}
		return nil
	})
}

func set(key string) store.Commit {
	return store.Commit{Writes: []store.Write{{Key: key, Value: []byte("v")}}}
}

func claim(key string) store.Commit {
	c := set(key)
	c.Checks, c.Log, c.Replicated = []store.Check{{Key: key}}, [][]byte{[]byte(key)}, true
	return c
}

func has(t *testing.T, b store.Backend, key string, want bool) {
	t.Helper()
	var record store.Record
	eventually(t, func() (err error) { record, err = b.Get(t.Context(), key); return err })
	if got := record.Revision != 0; got != want {
		t.Fatalf("%s is stored: %v, want %v", key, got, want)
	}
}

// relay stands between the store and Redis, and loses the one message that a test picks.
type relay struct {
	net.Listener
	// onCommit, if set, takes the next commit in place of Redis. Its connection is then cut.
	onCommit atomic.Pointer[func(request []byte)]
	upstream string
}

func newRelay(t *testing.T, upstream string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	r := &relay{Listener: listener, upstream: upstream}
	go func() {
		for client, err := r.Accept(); err == nil; client, err = r.Accept() {
			go r.serve(client)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", r.upstream)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server); client.Close() }()
	for buffer := make([]byte, 64<<10); err == nil; {
		var n int
		if n, err = client.Read(buffer); strings.Contains(string(buffer[:n]), "\r\ncommit\r\n") {
			if take := r.onCommit.Swap(nil); take != nil {
				(*take)(buffer[:n])
				return
			}
		}
		_, _ = server.Write(buffer[:n])
	}
}

// deliver hands a request to Redis, and waits until it has been run.
func (r *relay) deliver(t *testing.T, request []byte) {
	server, err := net.Dial("tcp", r.upstream)
	if err == nil {
		defer server.Close()
		if _, err = server.Write(request); err == nil {
			_, err = server.Read(make([]byte, 1))
		}
	}
	if err != nil {
		t.Error(err)
	}
}
