package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/coder/websocket"
)

// WebSocket connects to a server that takes one message a frame.
func WebSocket(ctx context.Context, r Remote, o Observer) (*Stream, error) {
	client := r.client(func(*http.Request) bool { return true })
	//nolint:bodyclose // the connection owns it
	conn, _, err := websocket.Dial(ctx, r.URL, &websocket.DialOptions{HTTPClient: client, Subprotocols: []string{"mcp"}})
	if err != nil {
		client.CloseIdleConnections()
		return nil, Plain(err)
	}
	conn.SetReadLimit(MaxMessage)
	return newStream(socket{conn}, o), nil
}

type socket struct{ conn *websocket.Conn }

func (s socket) read() ([]byte, error) {
	_, message, err := s.conn.Read(context.Background())
	switch {
	case errors.Is(err, websocket.ErrMessageTooBig):
		return nil, ErrTooLarge
	case err != nil:
		return nil, fmt.Errorf("it closed the connection: %w", err)
	}
	return message, nil
}

func (s socket) write(ctx context.Context, message []byte) error {
	// The library closes the socket when a write's context ends, and other calls share it.
	done := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), writeLimit)
		defer cancel()
		done <- s.conn.Write(ctx, websocket.MessageText, message)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s socket) close() { _ = s.conn.CloseNow() }
