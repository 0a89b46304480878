package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"nodbot/approvals/audit"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/browsertest"
	"nodbot/cmd/nodbot/testkit/chattest"
)

func consoleAt(url string) string {
	return manualFiles + `console: {enabled: true, url: "` + url + `"}`
}

var consoleLinkPattern = regexp.MustCompile(`http\S+/console/#\w+`)

// askForLink returns the link that someone is sent privately.
func askForLink(team *rig.Team, s *rig.Session, name string) string {
	team.T.Helper()
	earlier := team.Chat.Board().All()
	s.Say(name, "/mcp console")
	seen := team.Chat.Board().Await(team.T, "a new link", func(m chattest.Seen) bool {
		return consoleLinkPattern.MatchString(m.Text) && !slices.ContainsFunc(earlier, func(old chattest.Seen) bool { return old.Text == m.Text })
	})
	if seen.OnlyFor != team.Chat.User(name) && seen.Chat != team.Chat.DirectChat(name).Chat {
		team.T.Fatalf("the link was not private: %+v", seen)
	}
	return consoleLinkPattern.FindString(seen.Text)
}

func expectInChat(team *rig.Team, chat chattest.Chat, group, text string) {
	team.T.Helper()
	chat.Board().Await(team.T, text, func(m chattest.Seen) bool {
		return m.Chat == group && m.OnlyFor == "" && strings.Contains(m.Text, text)
	})
}

func expectNoSideScroll(t *testing.T, page *browsertest.Page) {
	t.Helper()
	if over := browsertest.Eval[int](page, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
		t.Errorf("the page is %d pixels wider than its window", over)
	}
}

func TestConsoleInTheBrowser(t *testing.T) {
	rig.Each(t, rig.Crosswise, manualFiles, func(t *testing.T, team *rig.Team) {
		bot, s := team.Start(), team.Session()
		team.Configure(consoleAt(bot.URL))
		s.Ask("lead", "/mcp reload", "Reloaded")
		link := askForLink(team, s, "lead")
		page := browsertest.Open(t, link)
		page.Click("#sign-in", "Sign in as lead")
		page.See("#me", "lead owner")
		page.See("#live", "Live")
		page.See("#entries summary", "signed in")

		t.Log("a call is approved, and markup in it stays text")
		const markup = "<img src=x onerror=alert(1)>"
		s.Say("dev", write("notes.txt", markup))
		card := s.Card("fs_write")
		page.See("#cards .card", markup)
		page.Miss("#cards img", "")
		page.Click("#cards button[data-tone=good]", "Approve")
		card.Becomes("succeeded", "Approved by lead")
		page.See("#cards .card", "Approved by lead")
		team.ExpectFile("workspace/notes.txt", markup)
		page.See("#no-cards", "Nothing is waiting")
		page.See(".legend", "1 approved")
		page.See(`[data-tool=fs_write] .use`, "1 call in 24 h")
		page.Click("#figures summary", "table")
		page.See("#figures th", "median wait")
		page.See("#server-list li", "connected")

		t.Log("the keyboard takes a switch round, and nothing is set before Enter")
		page.Click("[data-tool=fs_write] .switch label", "manual")
		page.Press(kb.ArrowRight)
		page.See("#proposal", "It cannot be auto: it is high-risk")
		page.Press(kb.ArrowRight)
		page.See("#proposal", "Off everywhere, until an owner lifts it. This is a hard limit")
		s.Say("dev", write("second.txt", "x"))
		card = s.Card("second.txt")
		page.See("#cards .card", "second.txt")
		page.Press(kb.Enter)
		card.Becomes("lead turned it off everywhere")
		expectInChat(team, team.Other, team.Other.Group(0), "lead used the console: fs_write is off everywhere")
		page.See("[data-tool=fs_write] .limit", "hard limit")
		page.Click("[data-tool=fs_write] button", "Reset")
		page.Click(".proposal button", "Remove it")
		page.See("[data-tool=fs_write] .now", "manual")

		t.Log("a card that is decided elsewhere leaves its receipt under the pointer")
		page.Click("#clear", "")
		page.Miss("#cards .card", "")
		s.Say("backup", "/mcp run fs_write path=third.txt content=x")
		card = s.Card("third.txt")
		at := page.Aim("#cards button[data-tone=good]", "Approve")
		s.Say("backup", "/mcp run fs_write path=fourth.txt content=x")
		other := s.Card("fourth.txt")
		page.See("#cards .card", "fourth.txt")
		card.Tap("oncall", "Approve")
		page.See("#cards .card", "Approved by oncall")
		page.Miss(".settling", "")
		page.Wait(fmt.Sprintf(`document.elementFromPoint(%f, %f).closest("article").dataset.id === %q`, at[0], at[1], card.ID))
		other.Tap("backup", "Withdraw")

		t.Log("on a phone: auto, a grant, a note, and the log")
		page.Resize(browsertest.Phone)
		page.Wait(`((nav) => nav.scrollWidth <= nav.clientWidth)(document.querySelector("nav"))`)
		page.Click("[data-tool=fs_list] .switch label", "auto")
		page.Click(".proposal button", "Set to auto")
		page.See("[data-tool=fs_list]", "lead set it to auto everywhere until")
		s.Ask("oncall", "/mcp allow fs_move --times 2", "Granted")
		page.Click("#grant-list button", "Revoke")
		s.Expect("lead used the console: grant", "fs_move has ended")
		s.Say("dev", write(strings.Repeat("long", 40), strings.Repeat("many words ", 400)+"the end"))
		card = s.Card("longlong")
		page.Click("#cards button", "More")
		page.Click("#cards button", "Show all")
		page.See("dialog pre", "the end")
		expectNoSideScroll(t, page)
		page.Press(kb.Escape)
		page.Click("#cards button", "Reject with note")
		page.Type("dialog textarea", "Too long")
		page.Click("#dialog-submit", "Reject")
		card.Becomes("Rejected by lead", "Too long")
		page.See("#entries summary", "dev asked · lead rejected")
		page.See("#entries summary", "signed in")
		page.Type("#search", "ONERROR")
		page.Miss("#entries summary", "signed in")
		page.Click("#entries summary", "notes.txt")
		page.See("#entries dd", markup)
		page.See("#entries .steps li", "voted yes")
		page.Type("#filters [name=person]", "lead")
		page.Wait(`location.search === "?search=ONERROR&person=lead"`)
		page.Reload()
		page.See("#entries summary", "dev asked · lead approved · succeeded")
		page.Wait(`entries.children.length === 1 && document.querySelector("#export").search.includes("person=lead")`)
		expectNoSideScroll(t, page)

		t.Log("a role that is taken away is gone from the open page")
		team.Configure(consoleAt(bot.URL) + "\npeople:\n  lead: {role: member, ids: [\"" + team.Chat.User("lead") + "\"]}")
		s.Ask("lead", "/mcp reload", "Reloaded")
		page.See("#me", "lead member")
		page.Wait(`!document.querySelector(".switch input:enabled")`)

		page.Allow("401")
		page.Allow("410")
		page.Click("#sign-out", "")
		page.See("#door", "You are signed out")
		page.Go(link)
		page.See("#door", "This link has been used")
		page.Go(bot.URL + "/console")
		page.See("#door", "Type /mcp console in the chat")
		bot.Stop()
	})
}

// consoleUser talks to the console as its page does behind a proxy, and to any replica.
type consoleUser struct {
	t       *testing.T
	replica *rig.Process
	header  http.Header
}

const consoleOrigin = "https://bot.example.com"

func newConsoleUser(t *testing.T, replica *rig.Process) consoleUser {
	return consoleUser{t, replica, http.Header{"Host": {"bot.example.com"}, "Origin": {consoleOrigin}, "Content-Type": {"application/json"}}}
}

func (u consoleUser) with(name, value string) consoleUser {
	u.header = u.header.Clone()
	if u.header.Set(name, value); value == "" {
		u.header.Del(name)
	}
	return u
}

// expect makes a GET or, with a body, a POST, and checks the status and what the answer holds.
func (u consoleUser) expect(path, body string, status int, want ...string) (string, http.Header) {
	u.t.Helper()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	request, _ := http.NewRequestWithContext(u.t.Context(), method, u.replica.URL+"/console/"+path, strings.NewReader(body))
	request.Header, request.Host = u.header.Clone(), u.header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		u.t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	if response.StatusCode != status || slices.ContainsFunc(want, func(w string) bool { return !strings.Contains(string(data), w) }) {
		u.t.Fatalf("%s %s %.200s gave %d %s\nwant %d with %q", method, path, body, response.StatusCode, data, status, want)
	}
	return string(data), response.Header
}

func linkBody(link string) string {
	_, token, _ := strings.Cut(link, "#")
	return `{"link":"` + token + `"}`
}

func (u consoleUser) signIn(link string) consoleUser {
	u.t.Helper()
	_, header := u.expect("api/sign-in", linkBody(link), http.StatusOK)
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteStrictMode || cookie.Path != "/bot/console/" {
		u.t.Fatalf("the cookie is %v (%v)", cookie, err)
	}
	u = u.with("Cookie", cookie.Name+"="+cookie.Value)
	var state struct{ CSRF string }
	if body, _ := u.expect("api/state", "", http.StatusOK); json.Unmarshal([]byte(body), &state) != nil {
		u.t.Fatalf("the state is %s", body)
	}
	return u.with("X-Nodbot-Csrf", state.CSRF)
}

// sees checks that, of the marks, exactly those wanted are in an answer.
func (u consoleUser) sees(path string, want ...string) {
	u.t.Helper()
	body, _ := u.expect(path, "", http.StatusOK)
	marks := regexp.MustCompile(`mark-[a-z]+`).FindAllString(body, -1)
	slices.Sort(marks)
	if marks = slices.Compact(marks); !slices.Equal(marks, want) {
		u.t.Errorf("%s shows %v, want %v", path, marks, want)
	}
}

func TestConsoleGuards(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{Redis: true, Telegram: true}, manualFiles)
	first, s := team.Start(), team.Session()
	nobody := newConsoleUser(t, first)
	reload := func(config string) {
		team.Configure(config)
		s.Ask("lead", "/mcp reload", "Reloaded")
	}

	t.Log("it is off by default, and says what it lacks")
	nobody.expect("", "", http.StatusNotFound, "The console is off")
	s.Ask("lead", "/mcp console", "The console is off", "enabled: true")
	reload(manualFiles + "console: {enabled: true}")
	if link := askForLink(team, s, "lead"); !strings.HasPrefix(link, first.URL+"/console/#") {
		t.Errorf("with no url, the link is %s", link)
	}
	config := strings.Replace(consoleAt("https://Bot.example.com:443/bot/"), "  tools:\n", "  tools:\n    - {match: fs_move, level: manual, approvers: [oncall]}\n", 1)
	reload(config)
	s.Ask("stranger", "/mcp console", "Only a listed person")

	t.Log("a link needs a POST from the page, works once, and on any replica")
	link := askForLink(team, s, "oncall")
	if !strings.HasPrefix(link, consoleOrigin+"/bot/console/#") {
		t.Errorf("the link is %s", link)
	}
	if _, header := nobody.expect("", "", http.StatusOK, "nodbot console"); !strings.Contains(header.Get("Content-Security-Policy"), "default-src 'none'") ||
		!strings.Contains(header.Get("Content-Security-Policy"), "frame-ancestors 'none'") {
		t.Errorf("the headers are %v", header)
	}
	nobody.expect("api/link", linkBody(link), http.StatusOK, "oncall")
	nobody.with("Origin", "https://other.example.com").expect("api/sign-in", linkBody(link), http.StatusForbidden)
	for _, path := range []string{"state", "log", "export", "activity?period=1h", "changes"} {
		nobody.expect("api/"+path, "", http.StatusUnauthorized)
	}
	nobody.expect("api/state?as="+team.Chat.User("lead"), "", http.StatusUnauthorized)
	second := team.Start()
	oncall := newConsoleUser(t, second).signIn(link)
	nobody.expect("api/sign-in", linkBody(link), http.StatusGone, "has been used")
	nobody.expect("api/sign-in", `{"link":""}`, http.StatusGone)
	oncall.replica = first
	if entries := team.Audit("--by", "oncall"); len(entries) != 1 || entries[0].Event != audit.SignedIn {
		t.Errorf("the log has %+v", entries)
	}

	t.Log("a change counts only from the console's own page")
	level := func(chat, level string) string {
		return `{"chat":"` + chat + `","tool":"fs_list","level":"` + level + `"}`
	}
	group, side := team.Chat.Group(0), team.Chat.Group(1)
	for _, wrong := range []struct {
		header, value string
		status        int
	}{
		{"X-Nodbot-Csrf", "", http.StatusForbidden}, {"X-Nodbot-Csrf", "stale", http.StatusForbidden},
		{"Origin", "", http.StatusForbidden}, {"Origin", "null", http.StatusForbidden}, {"Origin", "http://bot.example.com", http.StatusForbidden},
		{"Host", "other.example.com", http.StatusMisdirectedRequest}, {"Content-Type", "text/plain", http.StatusUnsupportedMediaType},
		{"Cookie", "", http.StatusUnauthorized},
	} {
		oncall.with(wrong.header, wrong.value).expect("api/level", level(group, "off"), wrong.status)
	}
	oncall.expect("api/level", `{"tool":"`+strings.Repeat("x", 70_000)+`"}`, http.StatusBadRequest, "64 KiB")
	oncall.expect("api/activity?period=9y", "", http.StatusBadRequest, "24h")
	oncall.expect("api/log?before=x", "", http.StatusBadRequest, "such as")

	t.Log("each person has their own role's rights")
	lead, dev := nobody.signIn(askForLink(team, s, "lead")), nobody.signIn(askForLink(team, s, "dev"))
	dev.expect("api/level", level(group, "off"), http.StatusOK, "Only an approver or an owner")
	oncall.expect("api/level", level("", "off"), http.StatusOK, "Only an owner")
	oncall.expect("api/level", level(side, "off"), http.StatusOK, "Only an owner")
	oncall.expect("api/level", level(group, "blocked"), http.StatusOK, "off, manual or auto")
	if entries := team.Audit(); slices.ContainsFunc(entries, func(e audit.Entry) bool { return e.Event == audit.LevelSet }) {
		t.Fatal("a refused change was made")
	}
	oncall.expect("api/level", level(group, "auto"), http.StatusOK, "auto in this chat until")
	expectInChat(team, team.Chat, group, "oncall used the console: fs_list is auto in this chat until")
	lead.expect("api/state", "", http.StatusOK, "oncall set it to auto in this chat")
	lead.expect("api/level", level("", "off"), http.StatusOK, "off everywhere")
	oncall.expect("api/level", level(group, "manual"), http.StatusOK, "lead turned it off everywhere")

	t.Log("and sees what the chat would show them")
	elsewhere, direct := team.At(team.Chat.NewSession(side)), team.At(team.Chat.DirectChat("oncall"))
	s.Say("backup", "/mcp run fs_write path=mark-here content=x")
	here := s.Card("mark-here")
	elsewhere.Say("backup", "/mcp run fs_write path=mark-side content=x")
	there := elsewhere.Card("mark-side")
	direct.Say("oncall", "/mcp run fs_write path=mark-direct content=x")
	direct.Card("mark-direct")
	team.WriteFile("workspace/mark-private", "x")
	direct.Say("oncall", "/mcp run fs_move source=mark-private destination=b")
	direct.Card("mark-private")
	elsewhere.Ask("lead", "/mcp allow fs_edit --arg path=mark-grant", "Granted")
	dev.sees("api/state", "mark-here")
	dev.sees("api/state?chat="+side, "mark-here")
	dev.sees("api/log?chat="+side+"&search=mark", "mark-here")
	oncall.sees("api/state", "mark-direct", "mark-here", "mark-private")
	oncall.sees("api/log?search=mark", "mark-here")
	oncall.sees("api/export", "mark-here")
	dev.sees("api/export?chat="+side, "mark-here")
	lead.sees("api/state", "mark-direct", "mark-grant", "mark-here", "mark-side")
	lead.sees("api/log?search=mark", "mark-direct", "mark-grant", "mark-here", "mark-side")
	lead.sees("api/log?search=mark&chat="+side, "mark-grant", "mark-side")
	dev.expect("api/press", `{"data":"approve:`+here.ID+`"}`, http.StatusOK, "You may not decide")
	dev.expect("api/press", `{"data":"show:`+there.ID+`"}`, http.StatusOK, `"problem":true`)
	oncall.expect("api/press", `{"data":"reject:`+there.ID+`"}`, http.StatusOK, `"problem":true`)
	lead.expect("api/press", `{"data":"reject:`+there.ID+`"}`, http.StatusOK, "Rejected call")
	there.Becomes("Rejected by lead")
	lead.sees("api/state?chat="+group+"&shown="+there.ID, "mark-direct", "mark-here", "mark-side")
	dev.sees("api/state?shown="+there.ID, "mark-here")

	t.Log("signing out, and leaving the config, end a sign-in")
	dev.expect("api/sign-out", "{}", http.StatusOK)
	dev.replica = second
	dev.expect("api/state", "", http.StatusUnauthorized)
	second.Stop()
	unused := askForLink(team, s, "oncall")
	reload(consoleAt(consoleOrigin+"/bot") + "\npeople:\n  lead: {role: owner, ids: [\"" + team.Chat.User("lead") + "\"]}")
	oncall.expect("api/press", `{"data":"approve:`+here.ID+`"}`, http.StatusUnauthorized)
	nobody.expect("api/sign-in", linkBody(unused), http.StatusGone)
	reload(manualFiles)
	lead.expect("api/state", "", http.StatusNotFound, "The console is off")
}

func TestManualEverywhereEndsEveryEarlierAuto(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, consoleAt(consoleOrigin+"/bot"))
	bot, s := team.Start(), team.Session()
	lead := newConsoleUser(t, bot).signIn(askForLink(team, s, "lead"))
	side := team.At(team.Chat.NewSession(team.Chat.Group(1)))
	s.Ask("oncall", "/mcp auto fs_list", "auto")
	side.Ask("oncall", "/mcp auto fs_list --chat", "auto")
	lead.expect("api/level", `{"chat":"","tool":"fs_list","level":"manual"}`, http.StatusOK, "manual everywhere")
	for _, session := range []*rig.Session{s, side} {
		session.Say("dev", `call fs_list {"path":"."}`)
		session.Card("fs_list")
	}
	if state, _ := lead.expect("api/state", "", http.StatusOK); strings.Contains(state, "set it to auto") {
		t.Errorf("an ended auto is still listed: %s", state)
	}
}
