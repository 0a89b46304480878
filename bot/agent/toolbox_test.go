package agent_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"nodbot/approvals/tools"
	"nodbot/bot/agent"
)

func tool(server, name, description, schema string) tools.Tool {
	return tools.Tool{Name: server + "_" + name, Alias: server + "_" + name, Server: server, LocalName: name,
		Description: description, InputSchema: json.RawMessage(cmp.Or(schema, `{"type":"object"}`))}
}

func manyTools(n int) []tools.Tool {
	tools := make([]tools.Tool, n)
	for i := range tools {
		tools[i] = tool(fmt.Sprint("s", i%4), fmt.Sprint("tool", i), "Does a thing.", "")
	}
	return tools
}

func TestOffer(t *testing.T) {
	tests := []struct {
		name        string
		box         agent.Toolbox
		names, note string
	}{
		{"few tools", agent.Toolbox{Tools: manyTools(2)}, "s0_tool0 s1_tool1 run_plan read_result", ""},
		{"above the limit", agent.Toolbox{Tools: manyTools(21)}, "find_tools call_tool run_plan read_result", "s0: s0_tool0 s0_tool4"},
		{"more than providers take", agent.Toolbox{Tools: manyTools(2000), Limits: agent.Limits{MaxTools: 5000}}, "find_tools call_tool run_plan read_result", "unlisted"},
		{"a closed server", agent.Toolbox{Closed: []string{"db"}}, "call_tool read_result request_server", "turned off: db."},
		{"a server that is down", agent.Toolbox{Problems: map[string]string{"db": "it\nexited"}}, "read_result", `db is unavailable: "it exited"`},
		{"a server with one bad tool", agent.Toolbox{Tools: manyTools(1), Problems: map[string]string{"s0": "x is left out"}}, "s0_tool0 run_plan read_result", "s0 works"},
		{"a tool named like an own one", agent.Toolbox{Tools: []tools.Tool{tool("read", "result", "", "")}}, "find_tools call_tool run_plan read_result", "read: read_result"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			definitions, note := tt.box.Offer()
			var names []string
			for _, d := range definitions {
				if names = append(names, d.Name); !json.Valid(d.Schema) {
					t.Errorf("%s has the schema %s", d.Name, d.Schema)
				}
			}
			if strings.Join(names, " ") != tt.names || !strings.Contains(note, tt.note) || len(note) > 2400 {
				t.Errorf("got %v and %q", names, note)
			}
		})
	}
}

func TestDefinitions(t *testing.T) {
	box := agent.Toolbox{Brief: map[string]bool{"db": true}, Tools: []tools.Tool{tool("db", "query", "Runs SQL, e.g. a select. Much more.",
		`{"properties":{"n":{"description":"Rows. At most.","maximum":9007199254740993}},"required":["n"],"additionalProperties":false}`)}}
	definitions, _ := box.Offer()
	got := definitions[0].Description + string(definitions[0].Schema)
	for _, want := range []string{`Runs SQL, e.g. a select.{"properties":{"_reason":{`, `"Rows.","maximum":9007199254740993`, `"required":["_reason","n"]`} {
		if !strings.Contains(got, want) || !strings.Contains(box.Describe("db"), want[len(want)-10:]) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func interpret(box agent.Toolbox, name, arguments string) agent.Action {
	return box.Interpret(agent.Reply{Message: agent.Message{Text: "Said.", Calls: []agent.Call{{Name: name, Arguments: arguments}}}})[0]
}

func TestInterpret(t *testing.T) {
	odd := tool("db", "a b", "", "")
	odd.Alias = "db_a_b_1f2e"
	box := agent.Toolbox{Closed: []string{"wiki"}, Tools: append(manyTools(30), odd,
		tool("db", "ban", "Bans a user.", `{"properties":{"_reason":{"type":"string"}}}`))}
	tests := []struct{ name, tool, arguments, want string }{
		{"digits and order", "s0_tool0", `{"z":9007199254740993,"_reason":"Why.","a":1.50}`, `run s0_tool0 {"z":9007199254740993,"a":1.50} Why.`},
		{"no arguments", "s0_tool0", ``, `run s0_tool0 {} Said.`},
		{"an alias", "db_a_b_1f2e", `{}`, `run db_a b {} Said.`},
		{"a real name", "db_a b", `{}`, `run db_a b {} Said.`},
		{"an unknown tool", "rm", `{"_reason":"Why."}`, `run rm {} Why.`},
		{"the tool's own _reason", "db_ban", `{"_reason":"spam","__reason":"Why."}`, `run db_ban {"_reason":"spam"} Why.`},
		{"call_tool", "call_tool", `{"name":"db_a_b_1f2e","_reason":"Why.","arguments":{"z":1.0,"_reason":"In.","a":2}}`, `run db_a b {"z":1.0,"a":2} Why.`},
		{"call_tool keeps the tool's own", "call_tool", `{"name":"db_ban","arguments":{"_reason":"spam"}}`, `run db_ban {"_reason":"spam"} Said.`},
		{"call_tool with a string", "call_tool", `{"name":"rm","arguments":"{\"a\":1}"}`, `run rm {"a":1} Said.`},
		{"call_tool with keys that differ in case", "call_tool", `{"name":"rm","arguments":{"path":1,"Path":2}}`, `error: given twice`},
		{"call_tool with stray arguments", "call_tool", `{"name":"rm","path":"a"}`, `error: inside "arguments"`},
		{"call_tool with no name", "call_tool", `{}`, `error: names no tool`},
		{"not JSON", "s0_tool0", `{"a":`, `error: not valid JSON`},
		{"a duplicate key", "s0_tool0", `{"a":1,"a":2}`, `error: given twice`},
		{"a plan", "run_plan", `{"title":"Mend","steps":[{"tool":"db_a_b_1f2e","arguments":{"z":1.0,"_reason":"In."}},{"tool":"rm","arguments":"{}"}]}`, `plan Mend: db_a b {"z":1.0}, rm {}`},
		{"a plan with no steps", "run_plan", `{"title":"Mend","steps":[]}`, `error: needs steps`},
		{"a step with stray arguments", "run_plan", `{"steps":[{"tool":"rm","path":"a"}]}`, `error: step 1 must be`},
		{"a step with no tool", "run_plan", `{"steps":[{"tool":"rm"},{"arguments":{}}]}`, `error: step 2 names no tool`},
		{"a page", "read_result", `{"id":7,"offset":"20"}`, `read_result 7 20`},
		{"a page through call_tool", "call_tool", `{"name":"read_result","arguments":{"id":"r"}}`, `read_result r 0`},
		{"a negative offset", "read_result", `{"id":"r","offset":-1}`, `error: 0 or more`},
		{"a closed server", "request_server", `{"server":"wiki","need":"Search."}`, `request_server wiki Search.`},
		{"another server", "request_server", `{"server":"db"}`, `error: that have: wiki`},
		{"the five best", "find_tools", `{"query":"thing"}`, `5 found`},
		{"a name", "find_tools", `{"names":["db_ban","rm"]}`, `1 found`},
		{"names as the query", "find_tools", `{"query":"s0_tool0, s1_tool1"}`, `2 found`},
		{"nothing like it", "find_tools", `{"query":"zebra"}`, `0 found`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			a := interpret(box, tt.tool, tt.arguments)
			var steps []string
			for _, step := range a.Steps {
				steps = append(steps, step.Tool+" "+step.Args.JSON())
			}
			got := map[agent.ActionKind]string{
				agent.Plan:          fmt.Sprint("plan ", a.Text, ": ", strings.Join(steps, ", ")),
				agent.Run:           fmt.Sprint("run ", a.Tool, " ", a.Args.JSON(), " ", a.Reason),
				agent.Read:          fmt.Sprint("read_result ", a.ResultID, " ", a.Offset),
				agent.RequestServer: fmt.Sprint("request_server ", a.Server, " ", a.Reason),
				agent.Answer:        fmt.Sprint(strings.Count(a.Text, "\nArguments: "), " found"),
			}[a.Kind]
			if cause, refused := strings.CutPrefix(tt.want, "error: "); refused != a.IsError || refused && !strings.Contains(a.Text, cause) || !refused && got != tt.want {
				t.Errorf("got %s %s, want %s", got, a.Text, tt.want)
			}
		})
	}
}

func TestCallsThatMustNotRun(t *testing.T) {
	var many []agent.Call
	for i := range 22 {
		many = append(many, agent.Call{Name: "f", Arguments: fmt.Sprintf(`{"n":%d}`, i)})
	}
	tests := []struct {
		name   string
		calls  []agent.Call
		cutOff bool
		runs   int
	}{
		{"cut off", many[:2], true, 0},
		{"too many", many, false, 20},
		{"repeated in other words", []agent.Call{{Name: "f", Arguments: `{"a":1,"b":2}`}, {Name: "f", Arguments: `{"b":2.0,"a":1,"_reason":"Again."}`},
			{Name: "call_tool", Arguments: `{"name":"f","arguments":{"a":1,"b":2}}`}}, false, 1},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			actions := agent.Toolbox{}.Interpret(agent.Reply{Message: agent.Message{Calls: tt.calls}, CutOff: tt.cutOff})
			if len(actions) != len(tt.calls) || slices.ContainsFunc(actions[:tt.runs], func(a agent.Action) bool { return a.Kind != agent.Run }) ||
				slices.ContainsFunc(actions[tt.runs:], func(a agent.Action) bool { return a.Kind != agent.Answer || !a.IsError }) {
				t.Errorf("got %+v", actions)
			}
		})
	}
}

func TestManyToolsThatAreTurnedOnStayOutOfTheContext(t *testing.T) {
	box := agent.Toolbox{Tools: manyTools(2000)}
	if told := box.Describe("s1"); len(told) > 2500 || !strings.Contains(told, "s1_tool1 ") || strings.Contains(told, "s0_") {
		t.Errorf("the model is told %d bytes: %.300s", len(told), told)
	}
	if found := interpret(box, "call_tool", `{"name":"find_tools","arguments":{"names":["s1_tool1"]}}`); !strings.Contains(found.Text, "Does a thing.") {
		t.Errorf("following that advice gives %+v", found)
	}
}

func TestLongTextIsCut(t *testing.T) {
	box := agent.Toolbox{Tools: []tools.Tool{tool("db", "ban", strings.Repeat("d", 4001), "")}}
	definitions, _ := box.Offer()
	reason := interpret(box, "db_ban", `{"_reason":"`+strings.Repeat("r", 1001)+`"}`).Reason
	for limit, got := range map[int]string{4000: definitions[0].Description, 1000: reason} {
		if length := len([]rune(got)); length > limit || length < limit-1 {
			t.Errorf("%d characters, with a limit of %d", length, limit)
		}
	}
	for filler, want := range map[int]string{490: "matches: 1", 500: "matches: 0"} {
		if got := interpret(box, "find_tools", `{"query":"`+strings.Repeat("q", filler)+` ban"}`).Text; !strings.Contains(got, want) {
			t.Errorf("a word after %d characters of a query gave %.100s", filler, got)
		}
	}
}
