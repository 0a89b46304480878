package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"nodbot/store"
	"nodbot/store/backup"
)

// remote is the store of a running bot.
type remote struct {
	client *http.Client
	key    string
}

// Dial reaches the bot that has the data folder open.
func Dial(ctx context.Context, dir string) (store.Backend, error) {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = nearby(dir, func(path string) error {
			conn, err = (&net.Dialer{}).DialContext(ctx, "unix", path)
			return err
		})
		return conn, err
	}
	key, _ := os.ReadFile(filepath.Join(dir, keyName)) // the bot says if it wants one
	r := remote{&http.Client{Transport: &http.Transport{DialContext: dial, ResponseHeaderTimeout: time.Minute}}, string(key)}
	if _, err := r.Get(ctx, "ping"); err != nil {
		return nil, err
	}
	return r, nil
}

func (r remote) post(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://nodbot"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", r.key)
	response, err := r.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the running bot did not answer; try again: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		cause, _ := io.ReadAll(response.Body)
		return nil, errors.New(string(bytes.TrimSpace(cause)))
	}
	return response.Body, nil
}

func ask[Out, In any](ctx context.Context, r remote, path string, in In) (out Out, err error) {
	data, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	body, err := r.post(ctx, path, data)
	if err != nil {
		return out, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&out)
	return out, err
}

func (r remote) Get(ctx context.Context, key string) (store.Record, error) {
	return ask[store.Record](ctx, r, "/get", key)
}

func (r remote) Scan(ctx context.Context, keys store.Range) ([]store.Record, error) {
	return ask[[]store.Record](ctx, r, "/scan", byteRange{[]byte(keys.From), []byte(keys.To), keys.Limit, keys.Reverse})
}

func (r remote) ReadLog(ctx context.Context, entries store.LogRange) ([]store.LogEntry, error) {
	return ask[[]store.LogEntry](ctx, r, "/log", entries)
}

func (r remote) Commit(ctx context.Context, c store.Commit) error {
	switch outcome, err := ask[committed](ctx, r, "/commit", c); {
	case err != nil:
		return fmt.Errorf("%w: %w", store.ErrUnknown, err)
	case outcome.Conflict != nil:
		return outcome.Conflict
	case outcome.TooLate:
		return store.ErrTooLate
	}
	return nil
}

func (r remote) Snapshot(ctx context.Context) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		body, err := r.post(ctx, "/export", nil)
		if err != nil {
			yield(store.Item{}, err)
			return
		}
		defer body.Close()
		backup.Read(body)(yield)
	}
}

func (r remote) Restore(context.Context, iter.Seq2[store.Item, error]) error {
	return errors.New("a bot is running on this store; stop it first")
}

func (r remote) Check(ctx context.Context) error {
	_, err := ask[struct{}](ctx, r, "/check", struct{}{})
	return err
}

func (r remote) Watch(ctx context.Context, _ func(string)) { <-ctx.Done() }
func (r remote) Now() time.Time                            { return time.Now() }
func (r remote) Shared() bool                              { return true }

func (r remote) Close() error {
	r.client.CloseIdleConnections()
	return nil
}
