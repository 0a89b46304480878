package console

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
)

// line is what the log shows of a row or of a step. The page adds no words, so that a search can find all that it shows.
type line struct {
	Label string `json:"label"`
	Tool  string `json:"tool,omitempty"`
	Gist  string `json:"gist"`
	Who   string `json:"who"`
	Clock string `json:"clock"`
}

// logRow is a call, or an event that is about none.
type logRow struct {
	line
	Seq     uint64 `json:"seq"`
	Outcome string `json:"outcome,omitempty"`
	Steps   []line `json:"steps,omitempty"`
	// Fields are names with values, for a row that is opened.
	Fields [][2]string `json:"fields"`
}

var resultWords = map[audit.Result]string{
	audit.ApprovedByUser: "approved", audit.RejectedByUser: "rejected", audit.Timeout: "timed out", audit.ByGrant: "by grant",
}

func resultWord(r audit.Result) string { return cmp.Or(resultWords[r], string(r)) }

func label(e audit.Entry) string {
	switch {
	case e.Event == audit.Requested:
		return "asked"
	case e.Event == audit.Voted && e.Result == audit.ApprovedByUser:
		return "voted yes"
	case e.Event == audit.Voted:
		return "voted no"
	case e.Event == audit.Decided || e.Event == audit.Finished:
		return resultWord(e.Result)
	}
	return strings.ReplaceAll(string(e.Event), "_", " ")
}

// lead is the entry that says most about a row.
func lead(row report.Row) audit.Entry {
	for _, event := range []audit.Event{audit.Decided, audit.Requested} {
		if e := row.Step(event); e.Event != "" {
			return e
		}
	}
	return row[0]
}

// rowLabel is how a call was decided, that it waits, or the name of another event.
func (v logView) rowLabel(row report.Row) string {
	e := lead(row)
	// The decision may lie beyond what was read, so the log alone cannot tell that a call waits.
	if e.Event == audit.Requested && v.waits(e.Call) {
		return "waiting"
	}
	return label(e)
}

func (v logView) describe(row report.Row) logRow {
	e, end := lead(row), row.Step(audit.Finished)
	r := logRow{line: v.step(e), Seq: row[0].Seq}
	r.Label, r.Tool, r.Clock = v.rowLabel(row), e.Tool, v.opts.Gate.Policy().Printer(v.now).Clock(row[0].Time)
	if e.Args != nil {
		r.Gist = cmp.Or(calls.Request{Args: *e.Args}.Target(v.opts.Redactor), rich.Abridge(e.Args.JSON(), maxGist))
	}
	if e.Event == audit.Requested || e.Event == audit.Decided {
		r.Who, r.Outcome = e.Requester+" asked", resultWord(end.Result)
		if e.DecidedBy != "" {
			r.Who += " · " + e.DecidedBy + " " + cmp.Or(map[audit.Result]string{audit.ByGrant: "granted"}[e.Result], r.Label)
		}
	}
	if e.Call != "" {
		for _, step := range row {
			r.Steps = append(r.Steps, v.step(step))
		}
	}
	for name, value := range e.Fields(v.zone()) {
		r.Fields = append(r.Fields, [2]string{name, value})
	}
	return r
}

func (v logView) step(e audit.Entry) line {
	l := line{Label: label(e), Gist: e.Detail, Who: cmp.Or(e.By, e.DecidedBy), Clock: v.opts.Gate.Policy().Printer(v.now).Clock(e.Time)}
	switch e.Event {
	case audit.Requested:
		l.Who = e.Requester
	case audit.ModelUsed:
		l.Who, l.Gist = e.Requester, msg.Tokens.With(int(e.Tokens)).String()
	case audit.Previewed:
		l.Gist = e.Tool
	default:
	}
	return l
}

// texts points at every text that a row shows.
func (r *logRow) texts() []*string {
	texts := []*string{&r.Label, &r.Tool, &r.Gist, &r.Who, &r.Outcome, &r.Clock}
	for i := range r.Steps {
		step := &r.Steps[i]
		texts = append(texts, &step.Label, &step.Who, &step.Gist, &step.Clock)
	}
	for i := range r.Fields {
		texts = append(texts, &r.Fields[i][1])
	}
	return texts
}

// A term is a quoted phrase, a label of two words, a date, or a word.
var termPattern = regexp.MustCompile(`["“”]([^"“”]+)["“”]|\b(voted (?:yes|no)|timed out|by grant|[a-z]{3} \d\d? \d\d:\d\d)\b|([^\s·]+)`)

func searchTerms(search string) (terms []string) {
	for _, m := range termPattern.FindAllStringSubmatch(strings.Join(strings.Fields(strings.ToLower(search)), " "), -1) {
		terms = append(terms, cmp.Or(m[1:]...))
	}
	return terms
}

func (r logRow) shows(terms []string) bool {
	var all strings.Builder
	for _, text := range r.texts() {
		all.WriteString(strings.ToLower(rich.Reveal(*text)) + " ")
	}
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(all.String(), term) })
}

var exportHeader = []string{"time", "call", "chat", "requester", "tool", "arguments", "result", "by", "decided_at", "outcome", "detail"}

// cells are in the order of exportHeader.
func (v logView) cells(row report.Row) []string {
	e, end := lead(row), row.Step(audit.Finished)
	var arguments, decided string
	if e.Args != nil {
		arguments = e.Args.JSON()
	}
	if e.Event == audit.Decided {
		decided = e.Time.In(v.zone()).Format(time.RFC3339)
	}
	return []string{
		row[0].Time.In(v.zone()).Format(time.RFC3339), e.Call, e.Chat, e.Requester, e.Tool, arguments,
		v.rowLabel(row), cmp.Or(e.DecidedBy, e.By), decided, resultWord(end.Result), cmp.Or(end.Detail, e.Detail),
	}
}
