package gateway_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/approvals/msg"
	"nodbot/mcp/gateway/hook"
)

// runHook returns what the hook prints, or "exit 2" and why.
func (r *replica) runHook(o hook.Options, cwd, tool, input string) <-chan string {
	o.Agent, o.URL, o.Token, o.Wait = hook.Claude, r.URL, ciToken, deadline
	printed := make(chan string, 1)
	go func() {
		var out bytes.Buffer
		in := fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":%q,"tool_name":%q,"tool_input":%s}`, cwd, tool, input)
		if err := hook.Run(r.t.Context(), o, strings.NewReader(in), &out); err != nil {
			fmt.Fprint(&out, "exit 2: ", err)
		}
		printed <- out.String()
	}()
	return printed
}

const (
	allowed = `"permissionDecision":"allow"`
	denied  = `"permissionDecision":"deny"`
)

// outcome is allow, deny or card.
func (r *replica) outcome(printed <-chan string) string {
	r.t.Helper()
	select {
	case card := <-r.cards:
		r.reject(card.ID, "No.")
		holds(r.t, receive(r.t, printed), denied, "Their note: No.")
		return "card"
	case text := <-printed:
		var output struct {
			HookSpecificOutput struct{ PermissionDecision string }
		}
		if json.NewDecoder(strings.NewReader(text)).Decode(&output) != nil {
			return text
		}
		return output.HookSpecificOutput.PermissionDecision
	}
}

func TestHookOnShellCommands(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: ci_Bash, when: {command: {glob: "rm *"}}, level: blocked},
		{match: ci_Bash, level: auto, risk: medium, limit: none, args: {command: {glob: "git *"}}}]`).start(0)
	for command, want := range map[string]string{
		"git status":                   "allow",
		"git status && git diff 2>&1":  "allow",
		"git status; curl example.com": "card",
		"git status | sh":              "deny",
		"git status\nmake":             "card",
		"git log $(whoami)":            "card",
		"git log > notes.txt":          "card",
		"git status && rm -rf build":   "deny",
		"sudo rm -rf build":            "deny",
	} {
		t.Run(command, func(t *testing.T) {
			equal(t, r.outcome(r.runHook(hook.Options{}, "/", "Bash", fmt.Sprintf(`{"command":%q,"description":"Look."}`, command))), want)
		})
	}
	equal(t, r.outcome(r.runHook(hook.Options{}, "/", "WebFetch", `{}`)), "deny")
}

func TestHookOnFiles(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	project := filepath.Join(top, "linked")
	for _, folder := range []string{"real/src/src", "real/secrets", "outside"} {
		must(t, os.MkdirAll(filepath.Join(top, folder), 0o700))
	}
	for link, target := range map[string]string{"linked": "real", "real/src/out": "../../outside", "real/src/keys": "../secrets", "real/src/loop": "loop"} {
		must(t, os.Symlink(target, filepath.Join(top, link)))
	}
	r := newTeam(t, `[{match: ci_Write, when: {file_path: {under: secrets}}, level: blocked},
		{match: ci_Write, level: auto, risk: medium, limit: none, args: {file_path: {under: src}, content: any}}]`).start(0)
	for _, tt := range []struct{ name, cwd, file, want string }{
		{"inside", project, project + "/src/a.go", "allow"},
		{"by the project's real name", project, top + "/real/src/a.go", "allow"},
		{"outside", project, project + "/a.go", "card"},
		{"climbing out", project, project + "/src/../a.go", "card"},
		{"blocked", project, project + "/secrets/key", "deny"},
		{"through a link that leads out", project, project + "/src/out/a.go", "card"},
		{"through a link to what is blocked", project, project + "/src/keys/key", "deny"},
		{"a link that leads nowhere", project, project + "/src/loop/a.go", "exit 2"},
		{"relative, after a cd", project + "/src", "a.go", "allow"},
		{"a cd does not move what is blocked", project + "/src", project + "/secrets/key", "deny"},
		{"nor what is allowed", top + "/outside", top + "/outside/src/a.go", "card"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			holds(t, r.outcome(r.runHook(hook.Options{Project: project}, tt.cwd, "Write", fmt.Sprintf(`{"file_path":%q,"content":"x"}`, tt.file))), tt.want)
		})
	}
	r.runHook(hook.Options{Project: project}, project, "Write", `{"file_path":"src/out/a.go","content":"x"}`)
	holds(t, msg.Join(r.card().Card.Warnings...).String(), "out is a link to /", "/outside.", "!linked is")
}

func (r *replica) question(cwd string) string {
	return r.send(http.MethodPost, "/v1/hook", ciToken, `{"tool":"Bash","input":{"command":"make"},"brief":true,"cwd":"`+cwd+`","project":"`+cwd+`"}`).next()
}

func TestAnApprovalLetsOneHookThrough(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: "ci_*", level: manual}]`).start(0)
	first := r.runHook(hook.Options{}, "/", "Bash", `{"command":"make","description":"Build."}`)
	card := r.card()
	equal(t, card.Tool+card.Args.JSON()+card.Reason+card.Folder, `ci_Bash{"command":"make"}Build./`)
	holds(t, r.question("/"), `"decision":"wait"`, card.ID)
	holds(t, r.question("/elsewhere"), `"decision":"wait"`, "!"+card.ID)
	r.card()

	second := r.runHook(hook.Options{}, "/", "Bash", `{"command":"make","description":"Build it."}`)
	r.approve(card.ID)
	r.reject(r.card().ID, "Once is enough.")
	holds(t, receive(t, first)+receive(t, second), allowed, "approved by lead", denied, "Once is enough.")
	released := 0
	for _, entry := range r.log() {
		if entry.Result == audit.Released {
			released++
		}
	}
	equal(t, released, 1)
	r.expect(0, 0)
}

func TestAnApprovalIsKeptForAHookThatGaveUp(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: "ci_*", level: manual}]`).start(0)
	holds(t, r.question("/"), `"decision":"wait"`)
	r.approve(r.card().ID)
	holds(t, r.question("/"), `"decision":"allow"`)
	holds(t, r.question("/"), `"decision":"wait"`)
}

func TestACallThroughHookAndGatewayIsDecidedOnce(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: "*", level: manual}]`).start(0)
	for _, tt := range []struct{ name, gateway, tool, want string }{
		{"the gateway's tool", "nodbot", "mcp__nodbot__db_write", ""},
		{"a tool that the gateway lacks", "nodbot", "mcp__nodbot__x__write", "card"},
		{"another server's", "nodbot", "mcp__other__db_write", "card"},
		{"no server is named as the gateway", "", "mcp__nodbot__db_write", "card"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			equal(t, r.outcome(r.runHook(hook.Options{Gateway: tt.gateway}, "/", tt.tool, `{}`)), tt.want)
		})
	}
}

func TestBadQuestions(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: "*", level: manual}]`).start(0)
	for _, body := range []string{`nope`, `{}`, `{"tool":"a|b"}`, `{"tool":"Bash","input":[]}`, `{"tool":"Bash","cwd":"here"}`, `{"tool":"Bash","links":{"/a":"b"}}`} {
		equal(t, r.send(http.MethodPost, "/v1/hook", ciToken, body).status(), http.StatusBadRequest)
	}
	equal(t, r.touches.Load(), 0)
}

const effectRules = `[{match: "*", does: [secret], level: "off"}, {match: ci_Read, when: {file_path: {under: /srv/docs}}, level: auto},
	{match: "*", only: [read, edit, fetch], level: auto}, {match: "*", level: manual}]`

func TestEachAgentGetsItsDialect(t *testing.T) {
	t.Parallel()
	r := newTeam(t, effectRules).start(0)
	const plainYes, plainNo = `{"decision":"allow"}` + "\n", `{"decision":"deny","reason":"ci_`
	for _, tt := range []struct {
		agent          hook.Agent
		input, yes, no string
	}{
		{hook.Claude, `"hook_event_name":"PreToolUse","tool_name":"Bash"`, allowed, denied},
		{hook.Codex, `"hook_event_name":"PreToolUse","tool_name":"Bash"`, "!{", denied},
		{hook.Gemini, `"hook_event_name":"BeforeTool","tool_name":"run_shell_command"`, plainYes, plainNo},
		{hook.Opencode, `"hook_event_name":"tool.execute.before","tool_name":"bash"`, plainYes, plainNo},
		{hook.Cursor, `"hook_event_name":"preToolUse","tool_name":"Shell","workspace_roots":["/srv/web","/srv/app"]`, `{"permission":"allow"}`, `"permission":"deny"`},
	} {
		run := func(agent hook.Agent, command string) string {
			var out bytes.Buffer
			in := fmt.Sprintf(`{%s,"cwd":"/srv/app","tool_input":{"command":%q}}`, tt.input, command)
			if err := hook.Run(t.Context(), hook.Options{Agent: agent, URL: r.URL, Token: ciToken, Wait: deadline, FailOnDeny: true}, strings.NewReader(in), &out); err != nil {
				fmt.Fprint(&out, "exit 2: ", err)
			}
			return out.String()
		}
		holds(t, run(tt.agent, "git log"), tt.yes, "!exit 2")
		holds(t, run(tt.agent, "cat .env"), tt.no, "exit 2: ci_")
		if tt.agent != hook.Claude && tt.agent != hook.Codex {
			holds(t, run(hook.Claude, "git log"), "exit 2", "--agent "+string(tt.agent))
		}
	}
}

func TestClaudeCodeKeepsItsChecksOutsideTheProject(t *testing.T) {
	t.Parallel()
	r, project := newTeam(t, effectRules).start(0), t.TempDir()
	must(t, os.Symlink("/srv/other", project+"/linked"))
	for _, tt := range []struct{ tool, input, want string }{
		{"Read", `{"file_path":"main.go"}`, "allow"},
		{"Bash", `{"command":"git log 2>/dev/null | head -3 > log.txt; ls"}`, "allow"},
		{"ToolSearch", `{"query":"select:WebFetch"}`, "allow"},
		{"Read", `{"file_path":"/srv/docs/a.md"}`, "allow"},
		{"Read", `{"file_path":"/srv/other/a.md"}`, ""},
		{"Read", `{"file_path":"linked/a.md"}`, ""},
		{"Glob", `{"pattern":"*","path":".."}`, ""},
		{"Grep", `{"pattern":"name","path":"/srv/other"}`, ""},
		{"Bash", `{"command":"git log; cd .. && cat a.md"}`, ""},
		{"Bash", `{"command":"cp /srv/other/a.md ."}`, ""},
		{"Bash", `{"command":"ls /srv"}`, ""},
		{"read_file", `{"file_path":"%2eenv"}`, "deny"},
	} {
		t.Run(tt.input, func(t *testing.T) {
			equal(t, r.outcome(r.runHook(hook.Options{}, project, tt.tool, tt.input)), tt.want)
		})
	}
}

func TestAHooksCardIsForOneSession(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: "ci_*", level: manual}]`).start(0)
	ask := func(session string) string {
		return r.send(http.MethodPost, "/v1/hook", ciToken, `{"tool":"Bash","input":{"command":"make"},"brief":true,"cwd":"/","session":"`+session+`"}`).next()
	}
	ask("first")
	card := r.card()
	holds(t, ask("second"), `"decision":"wait"`, "!"+card.ID)
	r.approve(card.ID)
	holds(t, ask("second"), `"decision":"wait"`)
	holds(t, ask("first"), `"decision":"allow"`)
}

func TestGeminiMustNameTheFileThatItEdits(t *testing.T) {
	t.Parallel()
	r, project := newTeam(t, effectRules).start(0), t.TempDir()
	must(t, os.WriteFile(project+"/notes.md", nil, 0o600))
	for file, want := range map[string]string{"notes.md": `"allow"`, "ci.yml": "give its whole path"} {
		var out bytes.Buffer
		in := fmt.Sprintf(`{"cwd":%q,"tool_name":"replace","tool_input":{"file_path":%q,"old_string":"a","new_string":"b"}}`, project, file)
		err := hook.Run(t.Context(), hook.Options{Agent: hook.Gemini, URL: r.URL, Token: ciToken, Wait: deadline}, strings.NewReader(in), &out)
		holds(t, fmt.Sprint(&out, err), want)
	}
}
