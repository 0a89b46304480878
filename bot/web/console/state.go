package console

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/bot/chat"
	"nodbot/store"
)

const (
	mostWaiting = 50
	mostShown   = 2 * mostWaiting
	mostGrants  = 100
	// catalogTime is how long a page waits for a server that has never listed its tools.
	catalogTime = time.Second
)

// state is how things stand now, for one person who looks at one chat.
type state struct {
	Me   person `json:"me"`
	CSRF string `json:"csrf"`
	Demo bool   `json:"demo"`
	// Chats are those that they may look at, and Chat the one that they do.
	Chats []place `json:"chats"`
	Chat  place   `json:"chat"`
	// MayChange says whether the gate would let them set levels and revoke grants there.
	MayChange bool     `json:"may_change"`
	Notices   []string `json:"notices"`
	// Loading means that some server has yet to list its tools.
	Loading bool `json:"loading"`

	Waiting []waiting `json:"waiting"`
	// Receipts are the cards that the page still shows of calls that no longer wait.
	Receipts    []waiting `json:"receipts"`
	MoreWaiting bool      `json:"more_waiting"`
	Tools       []tool    `json:"tools"`
	Grants      []grant   `json:"grants"`
	MoreGrants  bool      `json:"more_grants"`
	Servers     []server  `json:"servers"`
}

type place struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type waiting struct {
	Card  chat.Card `json:"card"`
	Where string    `json:"where"`
}

type tool struct {
	Name string `json:"name"`
	// Label and the rest are fit to show; Name is to be sent back.
	Label       string       `json:"label"`
	Description string       `json:"description"`
	Risk        policy.Risk  `json:"risk"`
	Level       policy.Level `json:"level"`
	Why         string       `json:"why"`
	// Set means that a person set the level in this very scope, so that it can be reset.
	Set    bool                    `json:"set"`
	Hard   bool                    `json:"hard"`
	Barred map[policy.Level]string `json:"barred"`
	Limit  string                  `json:"limit,omitempty"`
	Notes  []string                `json:"notes"`
}

type grant struct {
	ID    string `json:"id"`
	Tool  string `json:"tool"`
	By    string `json:"by"`
	Reach string `json:"reach"`
	Where string `json:"where"`
}

type server struct {
	Name   string            `json:"name"`
	State  tools.ServerState `json:"state"`
	Facts  string            `json:"facts"`
	Error  string            `json:"error,omitempty"`
	Stderr string            `json:"stderr,omitempty"`
}

func (c *Console) state(r request) (any, error) {
	gate, id := c.opts.Gate, c.chatOf(r)
	ctx, cancel := context.WithTimeout(r.Context(), catalogTime)
	defer cancel()
	catalog := gate.Servers.Catalog(ctx)
	s := state{
		Me: person{r.by.Name, r.by.Role}, CSRF: r.csrf(), Demo: c.opts.Seat != nil, Loading: !catalog.Complete,
		Chat: c.place(r.by, id), MayChange: gate.Permissions.MaySetLevels(r.by, id), Servers: c.servers(catalog),
	}
	for _, id := range gate.People.ChatsOf(r.by) {
		s.Chats = append(s.Chats, c.place(r.by, id))
	}
	err := c.opts.Store.View(r.Context(), func(tx *store.Tx) error {
		s.Notices = c.notices(gate.Permissions.Status(tx, calls.Session{Chat: id}), tx.Now())
		calls := gate.People.WaitingFor(tx, r.by, mostWaiting+1)
		s.MoreWaiting = len(calls) > mostWaiting
		for _, call := range calls[:min(len(calls), mostWaiting)] {
			s.Waiting = append(s.Waiting, waiting{c.opts.Bot.Card(tx, r.by, call), c.session(r.by, call.Session)})
		}
		s.Receipts = c.receipts(tx, r)
		for _, sw := range gate.Permissions.Switches(tx, r.by, id) {
			s.Tools = append(s.Tools, c.tool(r.by, id, sw, tx.Now()))
		}
		grants := gate.Permissions.GrantsOf(tx, r.by, id, mostGrants+1)
		s.MoreGrants = len(grants) > mostGrants
		for _, g := range grants[:min(len(grants), mostGrants)] {
			if g.Where == policy.FromChat {
				g.Session.Thread = ""
			}
			s.Grants = append(s.Grants, grant{g.ID, c.clean(g.Tool), g.By.String(), c.clean(c.say(gate.Permissions.DescribeGrant(g.Grant, g.Where.Where()), tx.Now())), c.session(r.by, g.Session)})
		}
		always := gate.Permissions.AlwaysSeenBy(tx, r.by, id)
		s.MoreGrants = s.MoreGrants || len(always) > mostGrants
		for _, a := range always[:min(len(always), mostGrants)] {
			s.Grants = append(s.Grants, grant{a.ID, c.say(msg.ButtonAlways, tx.Now()), a.By.String(), c.clean(c.say(a.Describe(), tx.Now())), c.session(r.by, a.Session)})
		}
		return nil
	})
	return s, err
}

func (c *Console) receipts(tx *store.Tx, r request) (receipts []waiting) {
	ids := strings.FieldsFunc(r.URL.Query().Get("shown"), func(c rune) bool { return c == ',' })
	for _, id := range ids[:min(len(ids), mostShown)] {
		if call, found := calls.Get(tx, rich.Abridge(id, 40)); found && call.State != calls.Pending && c.opts.Gate.People.Sees(r.by, call) {
			receipts = append(receipts, waiting{c.opts.Bot.Card(tx, r.by, call), c.session(r.by, call.Session)})
		}
	}
	return receipts
}

func (c *Console) place(by calls.Caller, id string) place {
	switch {
	case id == people.AllChats:
		return place{id, "Everywhere"}
	case id == by.Session.Chat && by.Session.Direct:
		return place{id, "your direct messages"}
	}
	return place{id, id}
}

func (c *Console) session(by calls.Caller, s calls.Session) string {
	switch {
	case s.Client != "":
		return "the client " + s.Client
	case s.Direct && s.Chat != by.Session.Chat:
		return "a direct message"
	case s.Thread != "" && !s.Direct:
		return "a thread in " + s.Chat
	}
	return c.place(by, s.Chat).Name
}

func (c *Console) notices(status permissions.Status, now time.Time) (notices []string) {
	if status.Paused {
		notices = append(notices, "The bot is paused: no tool runs, whatever its level, until an owner types /mcp resume.")
	}
	if !status.BoostUntil.IsZero() {
		notices = append(notices, "By the operator's signal, manual tools are auto until "+c.opts.Gate.Policy().Printer(now).Clock(status.BoostUntil)+".")
	}
	if !status.LowRiskUntil.IsZero() {
		notices = append(notices, "Low-risk tools run freely here until "+c.opts.Gate.Policy().Printer(now).Clock(status.LowRiskUntil)+".")
	}
	return notices
}

func (c *Console) tool(by calls.Caller, id string, s permissions.Switch, now time.Time) tool {
	t := tool{
		Name: s.Tool.Name, Label: c.clean(s.Tool.Name), Risk: s.Risk, Level: s.Level, Hard: s.Hard, Set: s.Setting.Level != "",
		Description: rich.Abridge(strings.Join(strings.Fields(c.clean(s.Tool.Description)), " "), 200),
		Why:         c.clean(s.Reason.String()), Barred: map[policy.Level]string{},
	}
	for level, why := range s.Barred {
		t.Barred[level] = c.clean(why.String())
	}
	if s.Limit.Count > 0 {
		t.Limit = s.Limit.String()
	}
	switch {
	case s.OffEverywhere:
		t.Level = policy.Off
		t.Why += ". That is a hard limit: no chat's level, grant or approval gets past it, until an owner lifts it everywhere"
	case t.Set && s.Setting.Level == s.Level && (s.From == policy.FromChat || s.From == policy.FromGlobal):
		t.Why = s.Setting.By + " set it to " + c.say(permissions.DescribeSetting(s.Setting, calls.Session{}, s.From, now), now)
	}
	for _, n := range s.Narrower {
		switch name := c.place(by, n.Chat).Name; {
		case id == people.AllChats && n.Rejected:
			t.Notes = append(t.Notes, fmt.Sprintf("In %s it is off for now, because %s rejected a call.", name, n.By))
		case id == people.AllChats:
			t.Notes = append(t.Notes, fmt.Sprintf("In %s, %s set it to %s.", name, n.By, c.say(permissions.DescribeSetting(n.Setting, calls.Session{}, n.Where, now), now)))
		case t.Set:
			t.Notes = append(t.Notes, "Outside that session it is "+c.say(permissions.DescribeSetting(s.Setting, calls.Session{}, policy.FromChat, now), now)+".")
		}
	}
	if s.Level == policy.Auto && !s.NeverAuto.IsZero() {
		t.Notes = append(t.Notes, "It still gets a card: "+c.clean(s.NeverAuto.String())+".")
	}
	if s.Changed {
		t.Notes = append(t.Notes, "Its definition has changed, so it gets a card until that is accepted.")
	}
	if s.Varies && s.From == policy.FromRule && !s.Hard {
		t.Why += ", depending on its arguments"
	}
	return t
}

func (c *Console) servers(catalog tools.Catalog) (servers []server) {
	for _, s := range c.opts.Gate.Servers.Status() {
		facts := []string{s.Transport}
		if s.Tools > 0 {
			facts = append(facts, msg.Tools.With(s.Tools).String())
		}
		if s.Running+s.Queued > 0 {
			facts = append(facts, fmt.Sprintf("%d running, %d queued", s.Running, s.Queued))
		}
		servers = append(servers, server{
			Name: s.Name, State: s.State, Facts: strings.Join(facts, " · "),
			Error: c.clean(cmp.Or(s.LastError, catalog.Problems[s.Name])), Stderr: c.clean(strings.TrimSpace(s.Stderr)),
		})
	}
	return servers
}

func (c *Console) say(m msg.Message, now time.Time) string {
	return c.opts.Gate.Policy().Printer(now).String(m)
}
