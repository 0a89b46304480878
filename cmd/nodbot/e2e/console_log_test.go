package e2e

import (
	"encoding/csv"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

func TestConsoleSaysWhoApprovedWhat(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, consoleAt(consoleOrigin+"/bot")+"\ntimezone: Asia/Tokyo")
	bot, s := team.Start(), team.Session()
	lead := newConsoleUser(t, bot).signIn(askForLink(team, s, "lead"))
	for _, call := range [][2]string{{"a.txt", "oncall"}, {"b.txt", "lead"}} {
		s.Say("dev", write(call[0], "x"))
		s.Card(call[0]).Tap(call[1], "Approve")
		s.Expect("Done:")
	}
	s.Say("backup", "/mcp run fs_write path=c.txt content=x")
	rejected := s.Card("c.txt")
	s.Ask("oncall", "/mcp reject "+rejected.ID+" =1+1", "Rejected")
	s.Say("backup", "/mcp run fs_write path=d.txt content=x")
	s.Card("d.txt")

	type row struct{ Gist, Clock string }
	rows := func(query string) []row {
		var page struct{ Entries []row }
		if body, _ := lead.expect("api/log?"+strings.ReplaceAll(query, " ", "+"), "", http.StatusOK); json.Unmarshal([]byte(body), &page) != nil {
			t.Fatalf("the log is %s", body)
		}
		return page.Entries
	}
	clock := rows("search=a.txt")[0].Clock
	for query, want := range map[string]string{
		"":                              "d c b a ",
		"search=Oncall  approved":       "a",
		"search=voted yes":              "b a",
		"search=voted no":               "c",
		"search=dev asked · lead":       "b",
		"search=a.txt " + clock:         "a",
		"person=@ONCALL":                "c a",
		"person=oncall&result=approved": "a",
		"result=waiting":                "d",
		"result=succeeded&tool=FS_*":    "b a",
		"tool=fs_read":                  "",
		"since=1h&tool=fs_write":        "d c b a",
		"until=1h":                      "",
	} {
		var got []string
		for _, r := range rows(query) {
			got = append(got, strings.TrimSuffix(regexp.MustCompile(`^\w\.txt`).FindString(r.Gist), ".txt"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", query, got, want)
		}
	}
	for query, says := range map[string]string{"since=soon": "7d", "result=fine": "not a result", "tool=" + url.QueryEscape("{"): "glob", "since=1h&until=2h": "swap"} {
		lead.expect("api/log?"+query, "", http.StatusBadRequest, says)
	}

	body, _ := lead.expect("api/export?person=oncall", "", http.StatusOK)
	lines, err := csv.NewReader(strings.NewReader(body)).ReadAll()
	if err != nil || len(lines) != 3 || lines[1][10] != "'=1+1" || !slices.Equal(lines[2][6:8], []string{"approved", "oncall"}) {
		t.Errorf("the export is (%v):\n%s", err, body)
	}
}
