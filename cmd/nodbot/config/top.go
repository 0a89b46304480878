package config

import (
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/msg"
	"nodbot/approvals/platform"
	"nodbot/approvals/policy"
	"nodbot/mcp"
)

// topKeys may each depend on those above them.
func (l *loader) topKeys() table {
	p := l.Policy
	return table{
		{"timezone", asParsed(textShape, &p.Location, time.Local, parseZone), "An IANA name, for hours, budgets and schedules."},
		{"language", asWord(&p.Language, string(msg.English), string(msg.Chinese)), "Of cards, replies and answers. /mcp language sets it for one chat."},
		{"guests", asEither(&p.IgnoreGuests, "allow", "ignore"), "Whether people who are not listed get an answer."},
		{"chats", value{textsShape, l.readChats}, "Where the bot works, such as " + platform.ChatExamples + ". Left out, owners add them in the chat."},
		{"audit", asSection(table{
			{"file", asText(&l.Audit.File, (*node).path), "Also write the log here, as JSON Lines."},
		}), "The audit log."},
		{"policy", asSection(l.policyKeys()), "What may run, and who decides."},
		{"people", value{mapOf(personKeys(&policy.Person{}, nil).shape()), l.readPeople}, "By name. Anyone else is a guest. Left out, the first owner pairs, and adds the others in the chat."},
		{"mcpServers", value{mapOf(l.newServer("").allKeys().shape()), l.readServers}, "By name. Each has exactly one of builtin, command and url."},
		{"clients", value{mapOf(l.clientKeys("", &policy.Client{}).shape("token")), l.readClients}, "Other agents, let in through the gateway and the hook."},
		{"model", l.asModel(), "The model's name, or its settings."},
		{"context", asSection(l.contextKeys()), "How much the model is shown."},
		{"schedules", value{listOf(l.scheduleKeys(&Schedule{}).shape("cron", "chat")), func(n *node) { l.schedules = n }}, "Commands and tasks that run at set times."},
		{"console", l.asConsole(), "The web console. It needs NODBOT_HTTP_ADDR."},
		{"retention", asSection(retentionKeys(&l.Retention)), "How long records are kept."},
		{"pace_chats", asFlag(&l.PaceChats, true), "Keep to the platforms' limits on sending."},
	}
}

func (l *loader) read(root *node) {
	l.Policy = &policy.Policy{Roles: map[string]policy.Role{}, Servers: map[string]policy.Server{}, Clients: map[string]policy.Client{}}
	l.ClientTokens, l.tokenHolders = map[string][]string{}, map[string]string{}
	keys := l.topKeys()
	top := keys.set(root.fields(keys.names(), func(e entry) bool { return strings.HasPrefix(e.key, "x-") || e.key == "$schema" }))
	l.empty = len(top) == 0
	l.finishModel()
	l.readRules(l.rules)
	l.readSchedules(l.schedules)
	l.warnIfIdle(top)
}

func (l *loader) asConsole() value {
	keys := table{
		{"enabled", asFlag(&l.Console.Enabled, false), "Serve the console."},
		{"url", asText(&l.Console.URL, (*node).baseURL), "Where browsers reach the bot."},
	}
	return value{keys.shape(), func(n *node) {
		enabled := keys.read(n)["enabled"]
		switch host, _, _ := net.SplitHostPort(l.Env.HTTPAddr); {
		case !l.Console.Enabled:
		case l.Env.HTTPAddr == "":
			enabled.warn("the console has no port; set NODBOT_HTTP_ADDR, such as 127.0.0.1:8080")
		case l.Console.URL == "" && host != "localhost" && !net.ParseIP(host).IsLoopback():
			enabled.warn(`the console has no address; add where browsers reach the bot, such as url: "https://bot.example.com"`)
		}
	}}
}

func retentionKeys(r *Retention) table {
	const day = 24 * time.Hour
	return table{
		{"calls", asDuration(&r.Calls, day), "Calls that have ended."},
		{"events", asParsed(durationShape, &r.Events, 2*day, func(text string) (time.Duration, error) {
			kept, err := policy.ParseDuration(text)
			if err == nil && kept < 25*time.Hour {
				err = errors.New("a platform may deliver an event again for a day, and it would be acted on twice; give 25h or more")
			}
			return kept, err
		}), "The ids of chat events, so that none is acted on twice. At least 25h."},
		{"sessions", asDuration(&r.Sessions, 30*day), "Conversations that have gone quiet."},
		{"audit", asParsed(textShape, &r.Audit, 365*day, func(text string) (time.Duration, error) {
			if strings.EqualFold(text, "forever") {
				return 0, nil
			}
			return policy.ParseDuration(text)
		}), "The audit log: a duration, or forever."},
		{"every", asDuration(&r.Every, 10*time.Minute), "How often old records are removed."},
	}
}

func (l *loader) warnIfIdle(top fields) {
	p := l.Policy
	if len(p.People) > 0 && len(p.AtLeast(policy.Approver)) == 0 && !slices.ContainsFunc(p.Rules.All(), func(r *policy.Rule) bool { return len(r.Approvers) > 0 }) {
		l.warnAt(top["people"], "nobody can approve a call; give someone under people role: owner")
	}
	offered := slices.ContainsFunc(p.Rules.All(), func(r *policy.Rule) bool {
		server, _, known := l.serverOf(r.Match)
		return (r.Level == policy.Auto || r.Level == policy.Manual) && (!known || server.Enabled)
	})
	for _, role := range p.Roles {
		offered = offered || len(role.PermanentlyAllowed)+len(role.RequireApproval) > 0
	}
	switch {
	case len(p.Clients) == 0 && !slices.ContainsFunc(l.Servers, func(s mcp.Server) bool { return s.Enabled }):
		l.warnAt(top["mcpServers"], "no tool is usable, because no server is enabled; give one under mcpServers `enabled: true`")
	case !offered:
		l.warnAt(top["policy"], `no tool is usable, because tools are off until a rule says otherwise; add one to policy.tools, such as {match: "*", level: manual}`)
	}
}
