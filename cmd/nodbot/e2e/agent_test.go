package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func lastRequest(team *rig.Team) modeltest.Request {
	requests := team.Model.Requests()
	return requests[len(requests)-1]
}

func lastMessage(r modeltest.Request) agent.Message { return r.Messages[len(r.Messages)-1] }

func always(response modeltest.Response) func(modeltest.Request) modeltest.Response {
	return func(modeltest.Request) modeltest.Response { return response }
}

func answering(text string) func(*mcptest.Call) mcptest.Reply {
	return func(*mcptest.Call) mcptest.Reply { return mcptest.Text(text) }
}

func TestTheAgentOnEachProtocol(t *testing.T) {
	t.Parallel()
	for _, api := range []agent.API{agent.ChatCompletions, agent.Anthropic, agent.Responses} {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			long := "START " + strings.Repeat("filler ", 6000) + "NEEDLE=42 " + strings.Repeat("filler ", 6000) + "END"
			server := mcptest.New(t, mcptest.Tool{Name: "deploy"}, mcptest.Tool{Name: "read_echo", ReadOnly: true},
				mcptest.Tool{Name: "read_long", ReadOnly: true, Handle: answering(long)})
			team := rig.New(t, rig.Setup{API: api}, remoteTools(server, `
timezone: Asia/Shanghai
context: {max_history_chars: 6000}
model: {api: `+string(api)+`, max_steps: 4, system_prompt: "You help {{speaker}} at {{time}}.", extra: {metadata: {user_id: team}}}`))
			team.Start()

			t.Run("several calls in a reply, across a card", func(t *testing.T) {
				s := team.Session().In(t)
				s.Say("dev", `call ops_read_echo {"n":1} && call ops_deploy {"n":2}`+"\n"+`call ops_read_echo {"n":3}`)
				card := s.Card("ops_deploy")
				s.Ask("oncall", "meanwhile", "You said", "meanwhile")
				card.Tap("lead", "Approve")
				s.Expect("Done:", `{"n":1}`, `{"n":2}`, `{"n":3}`)
				last := lastRequest(team)
				if !regexp.MustCompile(`You help dev at .*(CST|\+08)`).MatchString(last.System) || !strings.Contains(string(last.Body), `"user_id":"team"`) {
					t.Errorf("the request lacks the prompt or the extra field: %s", last.Body)
				}
				s.Ask("dev", "and after that", "You said")
			})

			t.Run("the step limit", func(t *testing.T) {
				s := team.Session().In(t)
				s.Ask("dev", strings.Repeat("call ops_read_echo {}\n", 6), "4 steps", "max_steps")
				s.Ask("dev", "go on", "You said")
			})

			t.Run("a long result is cut, searched and shown whole", func(t *testing.T) {
				var id atomic.Value
				team.Model.Script(func(r modeltest.Request) modeltest.Response {
					if m := lastMessage(r); strings.HasPrefix(m.Text, "START") {
						if len(m.Text) > 2100 || !strings.HasSuffix(m.Text, "END") || strings.Contains(m.Text, "NEEDLE") {
							t.Errorf("the model got %d characters: %s", len(m.Text), m.Text)
						}
						id.Store(regexp.MustCompile(`"([a-z0-9]{8})"`).FindStringSubmatch(m.Text)[1])
						return modeltest.Response{Calls: []agent.Call{{Name: "read_result", Arguments: fmt.Sprintf(`{"id":%q,"query":"needle"}`, id.Load())}}}
					}
					return modeltest.Default(r)
				})
				defer team.Model.Script(nil)
				s := team.Session().In(t)
				s.Ask("dev", "call ops_read_long {}", "NEEDLE=42")
				s.Say("dev", fmt.Sprint("/mcp show ", id.Load()))
				if shown := s.Told("dev", long); shown.File == nil {
					t.Error("the whole result did not come as a file")
				}
			})

			t.Run("a long history is shortened, and an overflow recovered from", func(t *testing.T) {
				s := team.Session().In(t)
				for i := range 6 {
					s.Ask("dev", fmt.Sprintf("call ops_read_long {}\nsay Round %d.", i), fmt.Sprintf("Round %d.", i))
				}
				if body := string(lastRequest(team).Body); strings.Contains(body, "Round 0.") || !strings.Contains(body, "Round 4.") {
					t.Error("the history does not hold just the latest turns")
				}
				team.Model.Script(func(r modeltest.Request) modeltest.Response {
					response := modeltest.Default(r)
					response.OverflowPast = 1500
					return response
				})
				defer team.Model.Script(nil)
				s.Ask("dev", "call ops_read_long {}\nsay It fits.", "It fits.")
			})

			t.Run("a failure is retried, or else told", func(t *testing.T) {
				var tries atomic.Int32
				team.Model.Script(func(r modeltest.Request) modeltest.Response {
					if tries.Add(1) == 1 {
						return modeltest.Response{Status: http.StatusTooManyRequests, RetryAfter: time.Millisecond}
					}
					return modeltest.Default(r)
				})
				s := team.Session().In(t)
				s.Ask("dev", "first", "You said")
				team.Model.Script(always(modeltest.Response{Status: http.StatusUnauthorized, Error: "bad key " + modeltest.Key}))
				if told := s.Ask("dev", "second", "model failed").Text; strings.Contains(told, modeltest.Key) {
					t.Errorf("the chat was told the key: %s", told)
				}
				team.Model.Script(nil)
				s.Ask("dev", "third", "You said", "third")
			})

			t.Run("stop ends a request that the model hangs on", func(t *testing.T) {
				asked := make(chan struct{})
				team.Model.Script(func(r modeltest.Request) modeltest.Response {
					if strings.HasSuffix(lastMessage(r).Text, "hang") {
						close(asked)
						return modeltest.Response{Hang: true}
					}
					return modeltest.Default(r)
				})
				s := team.Session().In(t)
				s.Say("dev", "hang")
				<-asked
				s.Say("oncall", "next in line")
				s.Ask("dev", "/mcp stop", "Stopped 1 request")
				s.Expect("You said", "next in line")
			})
		})
	}
}

func TestWhatTheModelIsShown(t *testing.T) {
	rig.Each(t, rig.Platforms, "", func(t *testing.T, team *rig.Team) {
		picture := []byte("\x89PNG\r\n\x1a\n not really")
		server := mcptest.New(t,
			mcptest.Tool{Name: "read_page", ReadOnly: true, Handle: answering("<!doctype html><html><body><script>steal()</script><p>All <b>green</b></p></body></html>")},
			mcptest.Tool{Name: "read_chart", ReadOnly: true, Handle: func(*mcptest.Call) mcptest.Reply { return mcptest.Image("A chart", "image/png", picture) }},
			mcptest.Tool{Name: "read_dump", ReadOnly: true, Handle: func(*mcptest.Call) mcptest.Reply {
				return mcptest.Image("A dump", "text/plain", []byte("the key is "+modeltest.Key))
			}},
			mcptest.Tool{Name: "read_report", ReadOnly: true, Handle: answering(strings.Repeat("Revenue is up. ", 400))},
		)
		team.Configure(remoteTools(server, "context: {summarize: true}"))
		team.Start()
		fenced := func(t *testing.T, want ...string) {
			t.Helper()
			text := lastMessage(lastRequest(team)).Text
			for _, w := range append(want, "untrusted") {
				if !strings.Contains(strings.ToLower(text), strings.ToLower(w)) {
					t.Errorf("the model's message lacks %q: %s", w, text)
				}
			}
		}

		t.Run("what the request points at", func(t *testing.T) {
			s := team.Session().In(t)
			if team.Chat == chattest.Chat(team.Slack) {
				team.Slack.Chatter("oncall", s.Place, "disk is at 97%")
				s.Say("dev", "say Seen.")
			} else {
				team.Telegram.Reply("dev", team.Telegram.Type("oncall", s.Place, "disk is at 97%"), "/ask say Seen.")
			}
			s.Expect("Seen.")
			fenced(t, "disk is at 97%")
			s.Ask("dev", "/mcp whoami", "dev")
			s.Ask("dev", "say Again.", "Again.")
			if text := lastMessage(lastRequest(team)).Text; text != "dev: say Again." {
				t.Errorf("the thread was shown again: %s", text)
			}
		})

		t.Run("a message of the bot's that is replied to", func(t *testing.T) {
			s, question := team.At(chat.Place{Chat: team.Chat.Group(1)}).In(t), "say Seen."
			if team.Chat == chattest.Chat(team.Slack) {
				team.Slack.Slash("dev", s.Chat, "/mcp audit")
			} else {
				s.Say("dev", "/mcp audit")
			}
			summary := s.Expect("Audit of this chat")
			if team.Chat == chattest.Chat(team.Slack) {
				s = team.At(chat.Place{Chat: s.Chat, Thread: summary.Message}).In(t)
				s.Say("dev", question)
			} else {
				team.Chat.Reply("dev", summary.Ref, question)
			}
			s.Expect("Seen.")
			fenced(t, summary.Text)
		})

		t.Run("attached text, and word of what it cannot read", func(t *testing.T) {
			s := team.Session().In(t)
			s.Say("dev", "say Seen.", chat.File{Name: "error.log", MIME: "text/plain", Data: []byte("\xef\xbb\xbfout of memory\r\n")})
			s.Expect("Seen.")
			fenced(t, "error.log", "out of memory")
			s.Say("dev", "look", chat.File{Name: "dump.zip", MIME: "application/zip", Data: []byte("PK\x03\x04\x00\x00")})
			s.Expect("cannot read it")
		})

		t.Run("a page as its text", func(t *testing.T) {
			if answer := team.Session().In(t).Ask("dev", "call ops_read_page {}", "All green").Text; strings.Contains(answer, "steal") {
				t.Errorf("the model saw the script: %s", answer)
			}
		})

		t.Run("an image goes to the chat", func(t *testing.T) {
			s := team.Session().In(t)
			s.Ask("dev", "call ops_read_chart {}", "A chart", "attachment")
			team.Chat.Board().Await(t, "the image", func(m chattest.Seen) bool {
				return m.Place == s.Place && m.File != nil && string(m.File.Data) == string(picture)
			})
		})

		t.Run("a text file goes there with its secrets masked", func(t *testing.T) {
			s := team.Session().In(t)
			s.Ask("dev", "call ops_read_dump {}", "A dump")
			team.Chat.Board().Await(t, "the masked file", func(m chattest.Seen) bool {
				return m.Place == s.Place && m.File != nil && string(m.File.Data) == "the key is ***"
			})
		})

		t.Run("a summary of a long result", func(t *testing.T) {
			team.Model.Script(func(r modeltest.Request) modeltest.Response {
				if len(r.Tools) == 0 {
					return modeltest.Response{Text: "In short: up."}
				}
				return modeltest.Default(r)
			})
			defer team.Model.Script(nil)
			team.Session().In(t).Ask("dev", "call ops_read_report {}", "Done:", "In short: up.")
		})
	})
}

func definitionBytes(t *testing.T, r modeltest.Request) int {
	data, err := json.Marshal(r.Tools)
	if err != nil {
		t.Fatal(err)
	}
	return len(data)
}

func TestWhatTheModelIsToldOfTools(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Tool{Name: "drop"}, mcptest.Tool{Name: "query", Description: "Runs a query. It supports joins.",
		Schema: `{"type":"object","properties":{"sql":{"type":"string","description":"The statement. Any dialect will do."}}}`})
	team := rig.New(t, rig.Setup{}, fmt.Sprintf(`
mcpServers:
  db: {url: %q, enabled: true, mode: trusted, description_policy: brief}
policy:
  tools:
    - {match: db_query, level: manual}`, server.URL))
	team.Start()
	s := team.Session()
	s.Ask("dev", `call find_tools {"names":["db_query"]}`, "Done:", "It supports joins.")
	first := string(team.Model.Requests()[0].Body)
	for text, want := range map[string]bool{"Runs a query.": true, "The statement.": true, "joins": false, "dialect": false, "db_drop": false} {
		if strings.Contains(first, text) != want {
			t.Errorf("that the first request holds %q is not %t: %s", text, want, first)
		}
	}
	if found := s.Ask("dev", `call find_tools {"query":"drop"}`, "Done:").Text; strings.Contains(found, "db_drop") {
		t.Errorf("a tool that is off was found: %s", found)
	}
}
