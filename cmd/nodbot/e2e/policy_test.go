package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// desk is a session of a team whose server ops answers each call with its arguments.
type desk struct {
	*rig.Session
	t    *testing.T
	team *rig.Team
	ops  *mcptest.Server
}

type deskCase struct {
	name string
	play func(desk)
}

func newDesk(t *testing.T, team *rig.Team) desk {
	tools := []mcptest.Tool{{Name: "shred", Destructive: true}, {Name: "flaky", Handle: func(*mcptest.Call) mcptest.Reply { return mcptest.HangUp() }}}
	for name := range strings.FieldsSeq("get_status get_logs get_page get_quota") {
		tools = append(tools, mcptest.Tool{Name: name, ReadOnly: true})
	}
	for name := range strings.FieldsSeq("scale probe tag label note sign spare deploy day night") {
		tools = append(tools, mcptest.Tool{Name: name})
	}
	return desk{t: t, team: team, ops: mcptest.New(t, tools...)}
}

// elsewhere is a new session in the nth group.
func (d desk) elsewhere(group int) desk {
	if d.team.Chat.Name() != "slack" {
		d.Session = d.team.At(d.team.Chat.NewSession(d.team.Chat.Group(group))).In(d.t)
		return d
	}
	// A thread that began without the bot would hold untrusted text.
	first := d.team.Slack.Mention("dev", chat.Place{Chat: d.team.Chat.Group(group)}, "mcp help stop")
	d.Session = d.team.At(first.Place).In(d.t)
	d.Expect("/mcp stop")
	return d
}

func (d desk) playAll(cases ...deskCase) {
	for _, c := range cases {
		d.t.Run(c.name, func(t *testing.T) {
			d := d
			d.t = t
			c.play(d.elsewhere(0))
		})
	}
}

// runs has the model make calls, a line for each reply, and wants each to run with no card.
func (d desk) runs(name string, calls ...string) string {
	d.t.Helper()
	answer := d.Ask(name, "call "+strings.Join(calls, "\ncall "), "Done:").Text
	if strings.Contains(strings.ToLower(answer), "not run") {
		d.t.Errorf("%s gave %q", calls, answer)
	}
	return answer
}

// refuses wants the model to be told why the call did not run, with no card.
func (d desk) refuses(name, call, why string) {
	d.t.Helper()
	before := len(d.ops.Calls())
	if answer := d.Ask(name, "call "+call, "Done:").Text; !strings.Contains(answer, why) || len(d.ops.Calls()) > before {
		d.t.Errorf("%s gave %q and %d calls, want %q and none", call, answer, len(d.ops.Calls())-before, why)
	}
}

// asks wants a card.
func (d desk) asks(name, call string, want ...string) rig.Card {
	d.t.Helper()
	d.Say(name, "call "+call)
	return d.Card(append(want, "expires")...)
}

// decide taps, and waits for the turn to end.
func (d desk) decide(card rig.Card, label string, want ...string) {
	d.t.Helper()
	card.Tap("lead", label)
	d.Expect(append(want, "Done:")...)
}

// sent counts the calls that reached ops with the text in their arguments.
func (d desk) sent(text string, want int) {
	d.t.Helper()
	got := 0
	for _, call := range d.ops.Calls() {
		if strings.Contains(string(call.Arguments), text) {
			got++
		}
	}
	if got != want {
		d.t.Errorf("the server got %d calls with %s, want %d", got, text, want)
	}
}

const deskConfig = `mcpServers:
  fs:   {builtin: files, root: ./workspace, enabled: true, exclude: [.env]}
  ops:  {url: "$OPS", enabled: true, mode: trusted, must_confirm: [sign], exclude: ["*.key"]}
  docs: {builtin: files, root: ./docs, enabled: true, read_only: true}
context: {max_tools: 100}
policy:
  rate: none
  max_unattended: 3
  args_dir: ./plans
  roles:
    guest:  {permanently_allowed: ["ops:get_status"], require_approval: [ops_tag, ops_deploy]}
    intern: {permanently_allowed: [ops_get_logs, ops_note], require_approval: [ops_note], forever_blocked: ["fs_*"]}
  tools:
    - {match: "fs_*", when: {path: {under: app/secrets}}, level: blocked}
    - {match: [fs_read, fs_list, fs_search], level: auto, limit: none}
    - {match: ops_scale, when: {namespace: kube-system}, level: blocked}
    - {match: ops_scale, when: {namespace: [dev, staging]}, level: auto, untrusted_output: false, args: {namespace: any, spec.replicas: {max: 5}}}
    - match: ops_probe
      level: auto
      untrusted_output: false
      args: {url: {host: good.example}, file: {glob: "docs/**"}, branch: {regex: "fix/.+", not: fix/all}}
    - {match: ops_get_logs, level: auto, limit: 2/10m, untrusted_output: false}
    - {match: ops_get_page, level: auto}
    - {match: [ops_get_status, ops_note, ops_sign, ops_shred], level: auto, limit: none, untrusted_output: false}
    - {match: ops_day, hours: "$HOURS", timezone: Asia/Tokyo, level: auto}
    - {match: ops_night, hours: "$HOURS", timezone: UTC, level: auto}
    - {match: ops_spare, level: off}
    - {match: ["fs_*", "ops_*"], level: manual, untrusted_output: false}
people:
`

func (d desk) configure(config string) {
	tokyo := time.Now().UTC().Hour() + 9
	config = strings.NewReplacer("$OPS", d.ops.URL, "$HOURS", fmt.Sprintf("%02d:00-%02d:00", (tokyo+22)%24, (tokyo+3)%24)).Replace(config)
	for name, role := range map[string]string{"lead": "owner", "oncall": "approver", "dev": "member", "trainee": "intern"} {
		config += fmt.Sprintf("  %s: {role: %s, ids: [%q]}\n", name, role, d.team.Chat.User(name))
	}
	d.team.Configure(config)
}

func TestPolicyGrantsRolesAndCommands(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		d := newDesk(t, team)
		d.configure(deskConfig)
		team.Start()
		d.playAll(slices.Concat(ruleCases, grantCases, roleCases, commandCases)...)
	})
}

var ruleCases = []deskCase{
	{"a limit ends in a card that offers low-risk auto", func(d desk) {
		const logs = `ops_get_logs {}`
		d.runs("dev", logs, logs)
		d.Ask("dev", "/mcp new", "Starting afresh")
		card := d.asks("dev", logs, "low risk", "its limit of 2 calls in 10 minutes is used up")
		d.elsewhere(0).runs("dev", logs)
		d.decide(card, "Auto low-risk for 10 minutes")
		d.runs("dev", logs, logs, logs, `ops_get_quota {}`)
		d.Ask("oncall", "/mcp reset --risk low", "back at their levels in this session")
		d.asks("dev", logs, "used up")
	}},
	{"when chooses the rule and args bounds it", func(d desk) {
		d.runs("dev", `ops_scale {"namespace":"staging","spec":{"replicas":5}}`)
		d.asks("dev", `ops_scale {"namespace":"staging","spec":{"replicas":6}}`, `"spec.replicas" is outside {max: 5}`)
		d.asks("dev", `ops_scale {"namespace":"dev","spec":{"replicas":1},"force":true}`, `"force" is not one that the rule lists`)
		d.asks("dev", `ops_scale {"namespace":"production"}`, "production", "medium risk")
		d.Ask("lead", "/mcp on ops_scale --once", "Granted")
		d.refuses("lead", `ops_scale {"namespace":"kube-system"}`, "nodbot.yaml:16 makes it blocked")
		d.Ask("dev", `/mcp why ops_scale {"namespace":"kube-system"}`, "would be refused", "hard limit", "nodbot.yaml:16")
	}},
	{"paths are cleaned and URLs parsed", func(d desk) {
		const good = `ops_probe {"url":"https://good.example/a","file":"docs/a","branch":"fix/a"}`
		d.runs("dev", good)
		for _, slip := range [][3]string{{"url", "good.example", "good.example@evil.example"}, {"file", "docs/a", "docs/../secrets"}, {"branch", "fix/a", "fix/all"}, {"branch", "fix/a", "main"}} {
			d.asks("dev", strings.Replace(good, slip[1], slip[2], 1), slip[2], `"`+slip[0]+`" is outside`)
		}
	}},
	{"high risk and must_confirm are never auto", func(d desk) {
		d.asks("dev", `ops_shred {}`, "it is high-risk, so it is never auto")
		d.Ask("lead", "/mcp auto ops_deploy", "cannot be auto")
		d.Ask("lead", "/mcp allow ops_sign --times 5", "Granted", "still need a card")
		if card := d.asks("dev", `ops_sign {}`, "must_confirm").More("lead"); strings.Contains(card.Labels(), "Allow") {
			d.t.Errorf("the card offers %s", card.Labels())
		}
		d.Ask("dev", "/mcp list ops", "ops_get_logs: low risk", "ops_tag: medium risk", "ops_deploy: high risk")
	}},
	{"hours are in the rule's time zone", func(d desk) {
		d.runs("dev", `ops_day {}`)
		d.asks("dev", `ops_night {}`)
	}},
	{"roots and exclude are hard limits", func(d desk) {
		d.team.WriteFile("outside.txt", "outside")
		d.team.WriteFile("workspace/.env", "hidden")
		if err := os.Symlink("../outside.txt", filepath.Join(d.team.Dir, "workspace/link")); err != nil {
			d.t.Fatal(err)
		}
		d.Ask("lead", "/mcp allow fs_read --for 1h", "Granted")
		outside := filepath.Join(d.team.Dir, "outside.txt")
		for _, path := range []string{"../outside.txt", outside, "~/outside.txt", "file://" + outside, "link"} {
			d.refuses("lead", `fs_read {"path":"`+path+`"}`, "outside the server's roots")
		}
		d.refuses("lead", `fs_write {"path":"a/../.env","content":""}`, "is excluded")
		d.refuses("lead", `ops_tag {"paths":["a.txt","certs/b.key"]}`, "is excluded")
	}},
	{"a parent folder gives no way to what is protected", func(d desk) {
		for _, name := range []string{"app/open.txt", "app/secrets/key.txt", "site/.env"} {
			d.team.WriteFile("workspace/"+name, "needle")
		}
		found := d.runs("dev", `fs_search {"query":"needle"}`, `fs_list {"recursive":true}`)
		if !strings.Contains(found, "app/open.txt:1") || strings.Contains(found, "secrets") || strings.Contains(found, ".env") {
			d.t.Errorf("the model was shown %q", found)
		}
		d.refuses("dev", `fs_delete {"path":"app","recursive":true}`, "blocked")
		d.refuses("dev", `fs_move {"source":"app/secrets/key.txt","destination":"key.txt"}`, "blocked")
		d.Ask("lead", "/mcp on fs_delete", "Granted")
		d.refuses("dev", `fs_delete {"path":"site","recursive":true}`, "holds something that the policy keeps")
		d.Ask("lead", "/mcp on fs_move", "Granted")
		d.refuses("dev", `fs_move {"source":"site","destination":"moved"}`, "holds something that the policy keeps")
		d.team.ExpectFile("workspace/site/.env", "needle")
	}},
	{"a long chain shows its trail", func(d desk) {
		d.Say("dev", `call ops_get_status {"path":"one"}`+"\n"+`call ops_note {"path":"two"}`+"\n"+`call ops_get_status {"path":"three"}`+"\n"+`call ops_note {"path":"fourth step"}`)
		card := d.Card("3 calls in a row", "What led here", "ops_get_status one", "ops_note two", "ops_get_status three")
		d.sent("fourth step", 0)
		d.decide(card, "Approve", "fourth step")
	}},
	{"untrusted output puts what follows before a person", func(d desk) {
		card := d.asks("dev", `ops_get_page {"path":"news"}`+"\ncall ops_get_status {}\ncall ops_note {}", "ops_note", "untrusted text, from ops_get_page", "ops_get_page news")
		d.decide(card, "Approve")
		d.decide(d.asks("dev", `ops_note {}`, "untrusted text"), "Approve")
		d.Ask("lead", "/mcp new", "Starting afresh")
		d.runs("dev", `ops_note {}`)
	}},
	{"a no holds", func(d desk) {
		d.Ask("lead", "/mcp on ops_label", "Granted")
		first := d.asks("dev", `ops_tag {"a":"refused tag","b":2}`+"\n"+`call ops_tag {"b":2,"a":"refused tag"}`+"\n"+`call ops_label {"a":"refused tag"}`, "ops_tag")
		first.Tap("oncall", "Reject")
		d.decide(d.Card("ops_label", "ops_tag was rejected earlier in this turn"), "Reject")
		d.Ask("dev", "/mcp new", "Starting afresh")
		d.Ask("dev", `/mcp run ops_tag a="refused tag"`, "did not run", "oncall rejected it")
		d.sent("refused tag", 0)
		first.Becomes("was rejected").Tap("oncall", "Let it ask again")
		d.asks("dev", `ops_tag {"a":"again"}`, "again")
	}},
	{"the model asks for a server that is off", func(d desk) {
		const request = `request_server {"server":"docs","need":"To read the manual."}`
		d.team.WriteFile("docs/manual.txt", "the manual")
		declined := d.elsewhere(0)
		declined.decide(declined.asks("dev", request, "Turn on 3 tools of docs as manual here?", "To read the manual."), "Reject")
		declined.refuses("dev", request, "has no tools to ask for")
		if cards := declined.Messages("expires"); len(cards) > 0 {
			d.t.Errorf("it asked again: %s", cards[0].Text)
		}
		d.asks("dev", request+"\n"+`call call_tool {"name":"docs_read","arguments":{"path":"manual.txt"}}`, "Turn on").Tap("oncall", "Approve")
		d.decide(d.Card("docs_read"), "Approve", "the manual")
		declined.Ask("dev", "/mcp why docs_read", "would be refused")
	}},
}

// recipe is the config under a heading of the policy page, with the team's ids.
func (d desk) recipe(heading string) string {
	page, err := os.ReadFile("../../../docs/policy.md")
	block := regexp.MustCompile("(?s)### " + heading + "\n.*?```yaml\n(.*?)```").FindSubmatch(page)
	if block == nil {
		d.t.Fatalf("there is no recipe %q: %v", heading, err)
	}
	config := regexp.MustCompile(`(?m)^  (\w+):.*ids: \[(.*)\]`).ReplaceAllStringFunc(string(block[1]), func(line string) string {
		name, _, _ := strings.Cut(strings.TrimSpace(line), ":")
		return line[:strings.Index(line, "[")+1] + d.team.Chat.User(name) + "]"
	})
	config = regexp.MustCompile(`chats: \[.*?\]`).ReplaceAllLiteralString(config, `chats: ["$GROUP"]`)
	return strings.Replace(config, "https://ops.example.com/mcp", d.ops.URL, 1)
}

func TestThePolicyPagesRecipes(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		d := newDesk(t, team)
		for _, name := range []string{"public/faq.txt", "private/diary.txt"} {
			team.WriteFile("workspace/"+name, "needle")
		}
		team.Start()
		follow := func(heading string, play func(desk)) {
			d.playAll(deskCase{heading, func(d desk) {
				team.Configure(d.recipe(heading))
				if reply := d.Ask("lead", "/mcp reload", "the config"); !strings.HasSuffix(reply.Text, "checked against it.") {
					d.t.Fatal(reply.Text)
				}
				play(d)
			}})
		}
		follow("One person at home", func(d desk) {
			d.Session = team.At(team.Chat.DirectChat("lead")).In(d.t)
			if found := d.runs("lead", `fs_search {"query":"needle"}`); !strings.Contains(found, "faq.txt") || strings.Contains(found, "diary") {
				d.t.Errorf("the search found %q", found)
			}
			d.refuses("lead", `fs_read {"path":".env"}`, "blocked")
			d.decide(d.asks("lead", `fs_write {"path":"a","content":"first"}`), "Reject")
			d.decide(d.asks("lead", `fs_write {"path":"a","content":"second"}`, "second"), "Approve")
			team.ExpectFile("workspace/a", "second")
		})
		follow("A team with production tools", func(d desk) {
			d.runs("dev", `ops_get_logs {}`, `ops_scale {"namespace":"staging","replicas":5}`)
			d.asks("dev", `ops_scale {"namespace":"staging","replicas":50}`, "{max: 5}")
			d.refuses("lead", `ops_get_logs {"namespace":"kube-system"}`, "blocked")
			card := d.asks("oncall", `ops_deploy {"namespace":"production"}`, "PROD")
			card.Tap("oncall", "Approve")
			card.Tap("backup", "Approve")
			d.sent("production", 0)
			d.decide(card, "Approve")
			card.Becomes("Approved by backup and lead")
			d.sent("production", 1)
		})
		follow("A chat with guests", func(d desk) {
			if found := d.runs("visitor", `fs_read {"path":"public/faq.txt"}`, `fs_list {"recursive":true}`); !strings.Contains(found, "public/faq.txt") || strings.Contains(found, "private") {
				d.t.Errorf("the guest was shown %q", found)
			}
			d.refuses("visitor", `fs_read {"path":"private/diary.txt"}`, "outside the server's roots")
			d.refuses("visitor", `fs_delete {"path":"public/faq.txt"}`, "a guest may not use")
			d.decide(d.asks("visitor", `fs_search {"query":"needle"}`, "A guest asked"), "Approve", "faq.txt")
			team.ExpectFile("workspace/public/faq.txt", "needle")
		})
	})
}
