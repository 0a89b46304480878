package provider

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestGuess(t *testing.T) {
	const proxy = "http://localhost:4000/v1"
	tests := []struct {
		name, key, baseURL string
		api                agent.API
		at                 string
	}{
		{"gpt-6-sol", "sk-proj-1", "", agent.Responses, "api.openai.com"},
		{"gpt-4.1", "sk-1", "", agent.Responses, "api.openai.com"},
		{"claude-sonnet-5-5", "sk-ant-1", "", agent.Anthropic, "api.anthropic.com"},
		{"claude-sonnet-5-5", "", "", agent.Anthropic, "api.anthropic.com"},
		{"claude-sonnet-5-5", "sk-proj-1", "", agent.Responses, "api.openai.com"}, // a key goes only to its own provider
		{"anthropic/claude-sonnet-5-5", "sk-or-1", "", agent.ChatCompletions, "openrouter.ai"},
		{"gemini-3-pro", "AIza1", "", agent.ChatCompletions, "googleapis.com"},
		{"ops", "1", "https://example.openai.azure.com/openai/v1", agent.Responses, "azure.com"},
		{"ops", "1", "https://example.services.ai.azure.com/anthropic", agent.Anthropic, "azure.com"},
		{"gpt-5.6", "1", proxy, agent.Responses, proxy},
		{"gpt-5.6", "1", proxy + "/chat/completions", agent.ChatCompletions, proxy},
		{"gpt-oss:20b", "", proxy, agent.ChatCompletions, proxy},
		{"Claude-Opus-5-5", "1", proxy, agent.Anthropic, proxy},
		{"large", "sk-ant-1", proxy, agent.Anthropic, proxy},
	}
	for _, tt := range tests {
		if api, at := guess(agent.Settings{Name: tt.name, Key: tt.key, BaseURL: tt.baseURL}); api != tt.api || !strings.Contains(at, tt.at) {
			t.Errorf("%+v: got %s at %s", tt, api, at)
		}
	}
}

var hello = agent.Request{Turn: []agent.Message{{Role: agent.User, Text: "say Hello."}}}

func TestAnyNameFindsTheProtocolOfItsServer(t *testing.T) {
	for _, api := range []agent.API{agent.ChatCompletions, agent.Anthropic, agent.Responses} {
		for _, name := range []string{"gpt-6-sol", "claude-sonnet-5-5", "ops"} {
			t.Run(string(api)+" "+name, func(t *testing.T) {
				server := modeltest.New(t, api)
				settings := agent.Settings{Name: name, BaseURL: server.URL, Key: modeltest.Key}
				m := New(settings)
				if reply, err := m.Complete(t.Context(), hello); err != nil || reply.Message.Text != "Hello." || *m.(*model).working.Load() != api {
					t.Fatalf("got %+v, %v", reply, err)
				}
				server.Script(func(modeltest.Request) modeltest.Response {
					return modeltest.Response{Status: 403, Error: "Not in this region"}
				})
				if _, err := New(settings).Complete(t.Context(), hello); !strings.Contains(fmt.Sprint(err), "Not in this region") {
					t.Errorf("a wrong guess hides the cause: %v", err)
				}
			})
		}
	}
}

func TestSettingsForChatCompletionsReachAModelThatNeedsResponses(t *testing.T) {
	for _, api := range []agent.API{"", agent.ChatCompletions} {
		server := modeltest.New(t, agent.Responses)
		settings := server.Settings()
		settings.API, settings.Extra = api, map[string]json.RawMessage{"reasoning_effort": []byte(`"low"`), "max_completion_tokens": []byte("900")}
		if _, err := New(settings).Complete(t.Context(), hello); err != nil {
			t.Fatal(err)
		}
		if body := string(server.Requests()[0].Body); !strings.Contains(body, `"reasoning":{"effort":"low"}`) || !strings.Contains(body, `"max_output_tokens":900`) {
			t.Errorf("sent %s", body)
		}
	}
}

func TestAGatewayThatFailsOnOtherPathsStillServes(t *testing.T) {
	server := modeltest.New(t, agent.ChatCompletions)
	target, _ := url.Parse(strings.TrimSuffix(server.URL, "/v1"))
	paths := http.NewServeMux()
	paths.Handle("/v1/chat/completions", httputil.NewSingleHostReverseProxy(target))
	paths.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(http.StatusInternalServerError)
	})
	gateway := httptest.NewServer(paths)
	defer gateway.Close()
	m := New(agent.Settings{Name: "gpt-5", BaseURL: gateway.URL + "/v1", Key: modeltest.Key})
	if _, err := m.Complete(t.Context(), hello); err != nil || m.(*model).working.Load() != nil {
		t.Errorf("got %v, or an outage settled the protocol", err)
	}
}
