// Package provider finds the protocol that a model's server speaks.
//
// The address, the key and the model's name give a first guess. Behind a proxy
// that can be wrong, so a refusal leads to the next protocol that it leaves
// possible, and the one that answers is kept. All are tried at the same address.
package provider

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"nodbot/bot/agent"
	"nodbot/bot/agent/anthropic"
	"nodbot/bot/agent/internal/wire"
	"nodbot/bot/agent/openai"
	"nodbot/bot/agent/responses"
)

// noReasoning is chat completions with reasoning off, which is how some of OpenAI's models take tools there.
const noReasoning agent.API = "openai without reasoning"

type model struct {
	name    string
	clients map[agent.API]agent.Model
	order   []agent.API
	guessed bool
	working atomic.Pointer[agent.API] // the last to answer
}

// New returns the model that the settings describe, or nil if they name none.
func New(s agent.Settings) agent.Model {
	switch {
	case s.Name == "":
		return nil
	case s.API == agent.Anthropic:
		return anthropic.New(s)
	case s.API == agent.Responses:
		return responses.New(s)
	}
	m := &model{name: s.Name, guessed: s.API == "", order: []agent.API{agent.ChatCompletions, noReasoning, agent.Responses}}
	if m.guessed {
		var first agent.API
		first, s.BaseURL = guess(s)
		m.order = []agent.API{first, agent.ChatCompletions, agent.Responses, noReasoning, agent.Anthropic}
	}
	m.clients = map[agent.API]agent.Model{agent.ChatCompletions: openai.New(s), agent.Responses: responses.New(s), agent.Anthropic: anthropic.New(s)}
	if _, chosen := s.Extra["reasoning_effort"]; !chosen {
		extra := map[string]json.RawMessage{"reasoning_effort": json.RawMessage(`"none"`)}
		maps.Copy(extra, s.Extra)
		s.Extra = extra
		m.clients[noReasoning] = openai.New(s)
	}
	return m
}

func (m *model) Complete(ctx context.Context, r agent.Request) (agent.Reply, error) {
	order, working := m.order, m.working.Load()
	if working != nil {
		order = slices.Concat([]agent.API{*working}, order)
	}
	var failures []*wire.Failure
	for i, api := range order {
		if i > 0 && (slices.Contains(order[:i], api) || m.clients[api] == nil || !worthTrying(api, failures, m.guessed && working == nil)) {
			continue
		}
		reply, err := m.clients[api].Complete(ctx, r)
		if failure, ok := errors.AsType[*wire.Failure](err); ok {
			failures = append(failures, failure)
			continue
		}
		// An outage says nothing of the protocol, so the better one is tried again next time.
		if err == nil && !slices.ContainsFunc(failures, (*wire.Failure).Outage) {
			if m.working.Store(&api); api == noReasoning && i > 0 {
				slog.Warn("this model takes tools over chat completions only with reasoning off; the responses protocol gives both", "model", m.name)
			}
		}
		return reply, err
	}
	return agent.Reply{}, mostTelling(failures)
}

// worthTrying reports whether the failures so far leave hope for a protocol. Unsure means that none has answered yet.
func worthTrying(api agent.API, failures []*wire.Failure, unsure bool) bool {
	noneServed := !slices.ContainsFunc(failures, func(f *wire.Failure) bool { return !f.NotServed })
	switch api {
	case agent.ChatCompletions: // every gateway speaks it, and some answer any other path with a 500
		return unsure && (noneServed || failures[0].Final() || failures[0].Outage())
	case agent.Responses:
		return unsure && noneServed || slices.ContainsFunc(failures, pointsToResponses)
	case noReasoning:
		return slices.ContainsFunc(failures, blamesReasoning)
	default:
		return unsure && noneServed
	}
}

func pointsToResponses(f *wire.Failure) bool {
	return f.Final() && strings.Contains(strings.ToLower(f.Said), "responses")
}

func blamesReasoning(f *wire.Failure) bool {
	return f.Final() && strings.Contains(f.Said, "reasoning_effort")
}

// mostTelling is the first failure that is about the request, and not about the protocol.
func mostTelling(failures []*wire.Failure) *wire.Failure {
	for _, f := range failures {
		if !f.NotServed && !pointsToResponses(f) && !blamesReasoning(f) {
			return f
		}
	}
	return failures[max(slices.IndexFunc(failures, func(f *wire.Failure) bool { return !f.NotServed }), 0)]
}
