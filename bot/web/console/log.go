package console

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/calls"
	"nodbot/approvals/rich"
	"nodbot/store"
)

const (
	pageSize  = 20
	maxFilter = 200 // characters
	maxGist   = 160
	// An export stops after exportPages pages, of exportPage rows or report.PageReach entries each.
	exportPages, exportPage = 10, 1000
)

type logPage struct {
	Entries []logRow `json:"entries"`
	// Next, unless it is empty, is the before that gives older rows.
	Next    string `json:"next"`
	Reached string `json:"reached"`
}

// logView is the log as one request asks for it.
type logView struct {
	*Console
	query report.Query
	now   time.Time
	waits func(call string) bool
}

func (c *Console) zone() *time.Location { return cmp.Or(c.opts.Gate.Policy().Location, time.UTC) }

func (c *Console) logView(r request) (logView, error) {
	v := logView{Console: c, now: c.opts.Store.Now(), query: report.Query{Filter: c.opts.Gate.People.LogOf(r.by, c.chatOf(r))}}
	v.waits = func(id string) (waits bool) {
		_ = c.opts.Store.View(r.Context(), func(tx *store.Tx) error { // if it fails, the row says only that it was asked for
			call, _ := calls.Get(tx, id)
			waits = call.State == calls.Pending
			return nil
		})
		return waits
	}
	if err := v.filter(r.URL.Query()); err != nil {
		return v, problem{http.StatusBadRequest, "That filter cannot be used: " + err.Error() + "."}
	}
	return v, nil
}

func (v *logView) filter(query url.Values) (err error) {
	given := map[string]string{}
	for _, name := range []string{"search", "person", "tool", "result", "since", "until"} {
		if given[name] = strings.TrimSpace(query.Get(name)); rich.Length(given[name]) > maxFilter {
			return fmt.Errorf("%s takes at most %d characters", name, maxFilter)
		}
	}
	for name, at := range map[string]*time.Time{"since": &v.query.Since, "until": &v.query.Until} {
		if given[name] != "" {
			if *at, err = audit.ParseSince(given[name], v.now, v.zone()); err != nil {
				return err
			}
		}
	}
	if v.query.From, err = parseCursor(query.Get("before")); err != nil {
		return err
	}
	result, err := parseLabel(given["result"])
	if err != nil {
		return err
	}
	// These go by the row, since a call's steps name different people and tools.
	tool, toolErr := audit.Filter{Tool: given["tool"], Since: v.query.Since, Until: v.query.Until}.Prepared()
	person, personErr := audit.Filter{Person: given["person"]}.Prepared()
	terms := searchTerms(given["search"])
	v.query.Keep = func(row report.Row) bool {
		e := lead(row)
		// A turn's steps with the model would bury its calls.
		return (e.Event != audit.ModelUsed || result == label(e)) && tool.MatchesTool(e.Tool) && slices.ContainsFunc(row, person.Matches) &&
			(result == "" || result == resultWord(row.Step(audit.Finished).Result) || result == v.rowLabel(row)) &&
			(len(terms) == 0 || v.describe(row).shows(terms))
	}
	return cmp.Or(toolErr, personErr)
}

// parseLabel reads a result or an event, as the page or the command line spells it.
func parseLabel(text string) (string, error) {
	if text = strings.ToLower(text); slices.Contains([]string{"", "waiting", "timed out", "by grant", "granted"}, text) {
		return text, nil
	}
	if event, err := audit.ParseEvent(text); err == nil {
		return label(audit.Entry{Event: event}), nil
	}
	result, err := audit.ParseResult(text)
	return resultWord(result), err
}

func parseCursor(text string) (report.Cursor, error) {
	var positions []uint64
	for part := range strings.SplitSeq(cmp.Or(text, "0"), ".") {
		n, err := strconv.ParseUint(part, 10, 63)
		if positions = append(positions, n); err != nil || len(positions) > 1+report.MostCarried {
			return report.Cursor{}, fmt.Errorf("%.20q is not a position, such as 1042", text)
		}
	}
	return report.Cursor{Before: positions[0], Carried: positions[1:]}, nil
}

func spellCursor(c report.Cursor) string {
	if c.Before == 0 {
		return ""
	}
	text := strconv.AppendUint(nil, c.Before, 10)
	for _, seq := range c.Carried {
		text = strconv.AppendUint(append(text, '.'), seq, 10)
	}
	return string(text)
}

func (c *Console) log(r request) (any, error) {
	v, err := c.logView(r)
	if err != nil {
		return nil, err
	}
	v.query.Limit = pageSize
	page, err := report.Rows(r.Context(), c.opts.Audit, v.query)
	if err != nil {
		return nil, err
	}
	answer := logPage{Entries: []logRow{}, Next: spellCursor(page.Next), Reached: c.opts.Gate.Policy().Printer(v.now).Clock(page.Reached)}
	for _, row := range page.Rows {
		shown := v.describe(row)
		for _, text := range shown.texts() {
			*text = c.clean(*text)
		}
		answer.Entries = append(answer.Entries, shown)
	}
	return answer, nil
}

// export sends the rows that the filters select as CSV. If it stops early, its last line says so.
func (c *Console) export(r request) (any, error) {
	v, err := c.logView(r)
	if err != nil {
		return nil, err
	}
	v.query.Limit = exportPage
	r.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	r.w.Header().Set("Content-Disposition", `attachment; filename="nodbot-log.csv"`)
	fmt.Fprint(r.w, "\uFEFF") // without it, Excel does not read UTF-8
	out := csv.NewWriter(r.w)
	defer out.Flush()
	write := func(cells ...string) {
		line := make([]string, len(exportHeader))
		for i, cell := range cells {
			line[i] = audit.Cell(c.opts.Redactor.Text(cell))
		}
		_ = out.Write(line) // fails only if the page has gone
	}
	write(exportHeader...)
	var page report.Page
	for range exportPages {
		_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(writeTime)) // not every writer has one
		if page, err = report.Rows(r.Context(), c.opts.Audit, v.query); err != nil {
			write("Incomplete: nodbot could not read its store. Export again.")
			return nil, nil
		}
		for _, row := range page.Rows {
			write(v.cells(row)...)
		}
		if v.query.From = page.Next; page.Next.Before == 0 {
			return nil, nil
		}
	}
	write("Incomplete: for older rows, export again with Until set to " + page.Reached.Add(time.Second).In(c.zone()).Format(time.RFC3339))
	return nil, nil
}
