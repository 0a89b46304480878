// Package control lets a command reach the bbolt store that a running bot has locked.
//
// Invariants:
//   - The socket lies in the data folder and is private to its owner, so it
//     gives nobody more than the store's file does.
//   - It answers only those who can read the key beside it, since a sandbox
//     that hides the folder's files may still let a program connect.
//   - Through it, a store behaves as it would if opened directly, except that
//     it cannot be watched or restored.
package control

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"nodbot/store"
	"nodbot/store/backup"
)

const (
	socketName = "control/socket"
	keyName    = "control/key"
)

// nearby calls fn with a short path to the socket in dir, since a socket's address holds about 100 bytes.
func nearby(dir string, fn func(path string) error) error {
	short, err := os.MkdirTemp("", "nodbot")
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir, filepath.Join(short, "d")); err != nil {
		return err
	}
	return fn(filepath.Join(short, "d", socketName))
}

// byteRange is a store.Range, whose bounds need not be the valid UTF-8 that JSON strings are.
type byteRange struct {
	From, To []byte
	Limit    int
	Reverse  bool
}

// committed is how a commit went, if it could be tried.
type committed struct {
	Conflict *store.ConflictError
	TooLate  bool
}

// Serve opens the socket in the data folder, which the caller has locked, until it is closed.
func Serve(dir string, b store.Backend) (io.Closer, error) {
	key := rand.Text()
	listener, err := listen(dir, key)
	if err != nil {
		return nil, fmt.Errorf("the control socket in %s cannot be opened; that folder and the temporary folder must be writable: %w", dir, err)
	}
	mux := http.NewServeMux()
	mux.Handle("/get", answer(b.Get))
	mux.Handle("/scan", answer(func(ctx context.Context, r byteRange) ([]store.Record, error) {
		return b.Scan(ctx, store.Range{From: string(r.From), To: string(r.To), Limit: r.Limit, Reverse: r.Reverse})
	}))
	mux.Handle("/log", answer(b.ReadLog))
	mux.Handle("/check", answer(func(ctx context.Context, _ struct{}) (struct{}, error) { return struct{}{}, b.Check(ctx) }))
	mux.Handle("/commit", answer(func(ctx context.Context, c store.Commit) (committed, error) {
		err := b.Commit(ctx, c)
		if conflict, is := errors.AsType[*store.ConflictError](err); is || errors.Is(err, store.ErrTooLate) {
			return committed{conflict, !is}, nil
		}
		return committed{}, err
	}))
	mux.HandleFunc("/export", func(w http.ResponseWriter, r *http.Request) {
		if _, err := backup.Export(r.Context(), b, w); err != nil {
			panic(http.ErrAbortHandler) // the reader must see that it was cut off
		}
	})
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(key)) != 1 {
			http.Error(w, "this needs the key in the data folder; run the command as the bot's user", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
	server := &http.Server{Handler: guarded, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends when closed
	return server, nil
}

func listen(dir, key string) (listener *net.UnixListener, err error) {
	// Its own folder keeps the socket private from the first instant, whatever the umask.
	path := filepath.Join(dir, socketName)
	if err := os.RemoveAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, keyName), []byte(key), 0o600); err != nil {
		return nil, err
	}
	err = nearby(dir, func(path string) (err error) {
		if listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path}); err == nil {
			listener.SetUnlinkOnClose(false)
		}
		return err
	})
	return listener, err
}

// answer serves a function whose argument and result travel as JSON.
func answer[In, Out any](fn func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(r.Body).Decode(&in)
		if err == nil {
			out, err = fn(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // the caller notices a broken connection
	}
}
