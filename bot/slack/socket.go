package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/sync/errgroup"

	"nodbot/store/waits"
)

const (
	// fewSockets is the most that the app may hold for a replica to open a spare one, which carries the events
	// while its first is replaced. Slack allows an app ten, and other replicas' sockets serve as well as a spare.
	fewSockets = 3
	pingEvery  = 15 * time.Second
	// lingerFor is how long a socket stays open after Slack announced its end.
	lingerFor = 15 * time.Second
	// steadyAfter is the age from which a socket's end is no reason to slow down.
	steadyAfter = 10 * time.Second
)

var (
	errLinkDisabled   = errors.New("the app's Socket Mode is off; turn it on in the Slack app's settings")
	errTooManySockets = errors.New("the Slack app holds the ten sockets that it may; stop other programs that use its token, run at most six replicas, or receive over HTTP")
)

// sockets keeps Socket Mode's connections. socketmode.Client is not used: it hangs up
// at Slack's first warning, with acknowledgements still due, and redials without a pause.
type sockets struct {
	p     *Platform
	inbox *inbox
	// life ends after the inbox has drained, so that the last acknowledgements get out.
	life    context.Context
	readers sync.WaitGroup
	// roomForSpare is by Slack's count when the first socket was last opened, which counted signals.
	roomForSpare atomic.Bool
	counted      chan struct{}

	mu   sync.Mutex
	open int
}

func (p *Platform) runSockets(ctx context.Context, inbox *inbox) error {
	life, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	s := &sockets{p: p, inbox: inbox, life: life, counted: make(chan struct{}, 1)}
	keepers, ctx := errgroup.WithContext(ctx)
	keepers.Go(func() error { return s.keep(ctx, false) })
	keepers.Go(func() error { return s.keep(ctx, true) })
	err := keepers.Wait()
	inbox.close()
	hangUp()
	s.readers.Wait()
	if err != nil {
		inbox.sink.Report(err)
	}
	return err
}

// keep holds one socket open until ctx ends, or Slack refuses the token.
func (s *sockets) keep(ctx context.Context, spare bool) error {
	delays := newDelays()
	for ctx.Err() == nil {
		if spare && !s.roomForSpare.Load() {
			select {
			case <-s.counted:
			case <-ctx.Done():
			}
			continue
		}
		conn, held, err := s.dial(ctx)
		if err == nil && !spare {
			s.roomForSpare.Store(held <= fewSockets)
			select {
			case s.counted <- struct{}{}:
			default:
			}
		}
		switch {
		case ctx.Err() != nil && err != nil:
			return nil
		case isRefusal(err):
			return err
		case err != nil:
			s.count(0, err)
		default:
			opened := time.Now()
			spent, retire := context.WithCancel(ctx)
			s.count(+1, nil)
			s.readers.Go(func() {
				defer retire()
				s.count(-1, s.read(conn, retire))
			})
			<-spent.Done()
			if time.Since(opened) > steadyAfter {
				delays.Reset()
			}
		}
		waits.Sleep(ctx, nextDelay(delays, err))
	}
	return nil
}

// count tracks the open sockets, and tells the Sink while there is none.
func (s *sockets) count(change int, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open += change
	switch {
	case s.life.Err() != nil:
	case s.open == 0:
		s.inbox.sink.Report(fmt.Errorf("no connection to Slack: %w", cause))
	case s.open == 1 && change > 0:
		s.inbox.sink.Report(nil)
	case cause != nil:
		s.p.opts.Log.Debug("one Slack socket is down", "error", cause)
	}
}

// socketURL returns a RefusedError only if the app token is at fault.
func (p *Platform) socketURL(ctx context.Context) (string, error) {
	_, address, err := p.api.StartSocketModeContext(ctx)
	if refusal := appToken.refusal(err); refusal != nil {
		return "", refusal
	}
	if err = p.explain(err); isRefusal(err) {
		return "", errors.New(err.Error())
	}
	return address, err
}

// dial returns a socket on which Slack has said hello, and how many the app now holds.
func (s *sockets) dial(ctx context.Context) (*websocket.Conn, int, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	address, err := s.p.socketURL(ctx)
	if err != nil {
		return nil, 0, err
	}
	conn, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{ //nolint:bodyclose // Dial owns the body
		HTTPClient: s.p.http,
		HTTPHeader: http.Header{"Origin": {"https://api.slack.com"}},
	})
	if err != nil {
		return nil, 0, s.p.explain(err)
	}
	conn.SetReadLimit(maxPayload)
	var first socketmode.Request
	err = s.p.explain(wsjson.Read(ctx, conn, &first))
	switch {
	case err != nil:
	case first.Type == socketmode.RequestTypeHello:
		return conn, first.NumConnections, nil
	case first.Reason == "too_many_websockets":
		err = errTooManySockets
	case first.Reason == "link_disabled":
		err = errLinkDisabled
	default:
		err = fmt.Errorf("a new Slack socket was turned away (%s %s)", first.Type, first.Reason)
	}
	_ = conn.CloseNow()
	return nil, 0, err
}

// read passes envelopes on until the socket ends. It calls retire when a successor is due.
func (s *sockets) read(conn *websocket.Conn, retire func()) error {
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	defer conn.CloseNow() //nolint:errcheck // the socket is finished either way
	s.readers.Go(func() {
		defer cancel()
		watch(ctx, conn)
	})
	for {
		_, frame, err := conn.Read(ctx)
		if err != nil {
			return s.p.explain(err)
		}
		var envelope socketmode.Request
		if err := json.Unmarshal(frame, &envelope); err != nil {
			s.p.opts.Log.Warn("a frame from Slack cannot be read in full", "error", err)
		}
		switch {
		case envelope.Reason == "link_disabled":
			return errLinkDisabled
		case envelope.Type == socketmode.RequestTypeDisconnect:
			retire()
			time.AfterFunc(lingerFor, cancel)
		case envelope.EnvelopeID != "":
			s.inbox.receive(envelope.Type, envelope.Payload, func(v ack) { s.acknowledge(ctx, conn, envelope.EnvelopeID, v) })
		}
	}
}

func (s *sockets) acknowledge(ctx context.Context, conn *websocket.Conn, envelope string, v ack) {
	if !v.stored {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, ackWindow)
	defer cancel()
	response := socketmode.Response{EnvelopeID: envelope}
	if v.reply != nil {
		response.Payload = v.reply
	}
	if err := wsjson.Write(ctx, conn, response); err != nil {
		s.p.opts.Log.Debug("an acknowledgement did not reach Slack", "error", s.p.explain(err))
	}
}

// watch returns when the other end stops answering, as behind a router that forgot the connection.
func watch(ctx context.Context, conn *websocket.Conn) {
	for waits.Sleep(ctx, pingEvery) {
		ping, cancel := context.WithTimeout(ctx, pingEvery)
		err := conn.Ping(ping)
		cancel()
		if err != nil {
			return
		}
	}
}
