// Package hook is a coding agent's hook: it asks the bot about each of the agent's own tool calls.
//
// Agents let a call through when its hook fails, so Run either prints a decision
// that the bot made or returns an error, on which its caller must exit with 2.
// It returns by its deadline whatever its input or the network do.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"nodbot/approvals/msg"
	"nodbot/mcp/gateway/internal/remote"
)

const (
	// DefaultWait is under the ten minutes after which most agents give up on a hook.
	DefaultWait = 9 * time.Minute

	firstAnswerTime = 30 * time.Second
	answerTime      = 70 * time.Second
	pause           = 250 * time.Millisecond
)

// Options say where the bot is, and how to ask it.
type Options struct {
	Agent      Agent
	URL, Token string
	// Project is the folder that the agent was started in, if its input does not say.
	Project string
	// Home is the home folder of the agent's user.
	Home string
	// Gateway is the name under which the agent knows nodbot as an MCP server, if it does.
	Gateway string
	// Wait is how long people have to decide.
	Wait time.Duration
	// FailOnDeny makes a refusal an error too. Agents ignore an answer that a shell profile has printed ahead of.
	FailOnDeny bool
}

// Run reads one tool call, asks the bot, and prints the decision.
func Run(ctx context.Context, o Options, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, o.Wait, fmt.Errorf(
		"no decision came within %s. If its card is still in the chat, making the very same call again goes on waiting for it", msg.Duration(o.Wait).String()))
	defer cancel()
	type outcome struct {
		answer remote.Answer
		err    error
	}
	done := make(chan outcome, 1)
	go func() { // since reading the input cannot be interrupted
		answer, err := decide(ctx, o, in)
		done <- outcome{answer, err}
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case result := <-done:
		if result.err != nil {
			return result.err
		}
		return printDecision(out, o, result.answer)
	}
}

func decide(ctx context.Context, o Options, in io.Reader) (remote.Answer, error) {
	bot, err := remote.New(o.URL, o.Token)
	if err != nil {
		return remote.Answer{}, err
	}
	question, err := readQuestion(in, o)
	if err != nil {
		return remote.Answer{}, err
	}
	// A bot that is down blocks the call at once. Once a card waits, the hook sits out a restart.
	question.Brief, question.Look = true, true
	answer, _, err := ask(ctx, bot, question, firstAnswerTime)
	if answer.Look != nil {
		look(&question, *answer.Look)
		answer, _, err = ask(ctx, bot, question, firstAnswerTime)
	}
	question.Brief, question.Look = false, false
	for waiting := answer.Decision == remote.Wait; waiting; {
		began := time.Now()
		var passing bool
		answer, passing, err = ask(ctx, bot, question, answerTime)
		if waiting = passing || answer.Decision == remote.Wait; waiting {
			select {
			case <-ctx.Done():
				return remote.Answer{}, context.Cause(ctx)
			case <-time.After(pause - time.Since(began)):
			}
		}
	}
	return answer, err
}

// ask also reports whether its error is of a kind that passes.
func ask(ctx context.Context, bot *remote.Bot, question remote.Question, limit time.Duration) (answer remote.Answer, passing bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	response, err := bot.Do(ctx, http.MethodPost, "/v1/hook", nil, []byte(compact(question)))
	if err != nil {
		return answer, true, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return answer, response.StatusCode >= http.StatusInternalServerError, bot.Refusal(response.StatusCode, response.Body)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, remote.MaxBody)).Decode(&answer); err != nil {
		return remote.Answer{}, true, errNotNodbot
	}
	return answer, false, nil
}

var errNotNodbot = errors.New("the answer is not one of nodbot's; check NODBOT_URL")

func printDecision(out io.Writer, o Options, answer remote.Answer) error {
	if answer.Decision != remote.Allow && answer.Decision != remote.Deny && answer.Decision != remote.Pass {
		return errNotNodbot
	}
	if words := dialects[o.Agent].answer(answer); words != nil {
		if err := json.NewEncoder(out).Encode(words); err != nil {
			return err
		}
	}
	if answer.Decision == remote.Deny && o.FailOnDeny {
		return errors.New(answer.Reason)
	}
	return nil
}
