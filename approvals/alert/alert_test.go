package alert_test

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/approvals/alert"
	"nodbot/approvals/redact"
)

const secret = "prod_db_hunter2"

func parse(t *testing.T, group string, alerts ...string) alert.Notification {
	t.Helper()
	n, isAlert := alert.Parse([]byte(`{"groupKey":"g",`+group+`"alerts":[`+strings.Join(alerts, ",")+`]}`), redact.New(secret))
	if !isAlert {
		t.Fatal("it was not taken for a notification")
	}
	return n
}

func holds(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, w := range want {
		if unwanted, is := strings.CutPrefix(w, "!"); strings.Contains(got, unwanted) == is {
			t.Errorf("want %q, got: %.1500s", w, got)
		}
	}
}

func TestTheModelGetsEveryFieldThatSaysSomething(t *testing.T) {
	n := parse(t, `"orgId":1,"title":"[FIRING:1]","message":"Disk at 97","externalURL":"https://g.example/","newField":[0,false],`,
		`{"status":"resolved","labels":{"alertname":"Disk","instance":"a"},"endsAt":"2026-01-01T04:00:00+02:00","values":null}`,
		`{"status":"firing","labels":{"alertname":"Disk","instance":"b","shard":7},"annotations":null,"startsAt":12,"endsAt":"0001-01-01T00:00:00Z",`+
			`"values":{"B":97.25,"C":0},"valueString":"[ var='B' ]","dashboardURL":"https://g.example/d/1","panelURL":"","enrichments":{"log":"ENOSPC"}}`, `null`)
	holds(t, n.Data, `"B":97.25,"C":0`, "Disk at 97", "[FIRING:1]", "[0,false]", "var='B'", "/d/1", "ENOSPC", "04:00:00+02:00", "!panelURL", "!0001", "!Left out")
	holds(t, fmt.Sprint(n.Firing, n.Recovered, n.Count, n.Resolved), "[Disk instance=b shard=7] [Disk instance=a] 1 false")
}

func TestWhatDoesNotFitIsCounted(t *testing.T) {
	long := strings.Repeat("x", 1325) + secret + strings.Repeat("y", 20_000)
	n := parse(t, `"message":"`+long+`",`, `{"annotations":{"description":"`+long+`"},"values":{"B":97.25}}`)
	holds(t, n.Data, "more characters", "97.25", "!prod_db")

	var storm []string
	for i := range 3000 {
		storm = append(storm, fmt.Sprintf(`{"labels":{"alertname":"Disk","instance":"host%d"}}`, i))
	}
	n = parse(t, "", storm...)
	holds(t, n.Data, `"host0"`, " of 3000 alerts.")
	if len(n.Data) > 12_000 || len(n.Firing) != alert.MaxInstances || n.Count != 3000 || !n.Partial {
		t.Errorf("a storm gave %d bytes and %d of %d instances, partial %t", len(n.Data), len(n.Firing), n.Count, n.Partial)
	}
}

func TestTheGravestInstanceDescribesTheAlert(t *testing.T) {
	n := parse(t, `"commonAnnotations":{"runbook_url":"https://wiki.example/disk"},`,
		`{"labels":{"alertname":"Disk","severity":"warning"},"annotations":{"summary":"Filling"}}`,
		`{"labels":{"alertname":"Disk","severity":"Critical"},"annotations":{"description":"Full\r\nat `+secret+`"}}`)
	if want := (alert.Alert{Name: "Disk", Severity: "Critical", Summary: "Full at ***", Runbook: "https://wiki.example/disk"}); n.Alert != want {
		t.Errorf("got %+v, want %+v", n.Alert, want)
	}
}

func TestOnlyAWebAddressIsALink(t *testing.T) {
	for address, want := range map[string]string{
		" HTTP://wiki.example/a b?q=x|y>z ":   "http://wiki.example/a%20b?q=x%7Cy%3Ez",
		"javascript:alert(1)":                 "",
		"tg://user?id=1":                      "",
		"see the wiki":                        "",
		"https:///path":                       "",
		"https://wiki.example@other.example/": "",
		"https://wiki.example/?k=" + secret:   "",
	} {
		if got := parse(t, "", fmt.Sprintf(`{"annotations":{"runbook_url":%q}}`, address)).Runbook; got != want {
			t.Errorf("%q gave %q, want %q", address, got, want)
		}
	}
}

func TestResolvedTakesTheSendersWord(t *testing.T) {
	for _, tt := range []struct {
		group, alerts string
		resolved      bool
	}{
		{`"status":"firing","truncatedAlerts":2,`, `{"status":"resolved"}`, false},
		{`"status":"resolved","truncatedAlerts":2,`, `{"status":"resolved"}`, true},
		{`"status":"firing",`, ``, false},
		{``, `null`, false},
		{`"status":"resolved",`, ``, true},
		{`"status":"resolved",`, `{"labels":{"alertname":"Disk"}}`, true},
		{`"status":"resolved",`, `{"status":"firing"}`, false},
	} {
		if got := parse(t, tt.group, tt.alerts).Resolved; got != tt.resolved {
			t.Errorf("%s [%s]: resolved is %t", tt.group, tt.alerts, got)
		}
	}
}

func TestANotificationNeedsNoGroupKey(t *testing.T) {
	groupOf := func(fields, name, host string) string {
		body := fmt.Sprintf(`{%s"alerts":[{"labels":{"alertname":%q,"instance":%q}}]}`, fields, name, host)
		n, _ := alert.Parse([]byte(body), redact.New())
		return n.Group
	}
	if disk := groupOf("", "Disk", "a"); disk == "" || disk != groupOf("", "Disk", "b") || disk == groupOf("", "Load", "a") {
		t.Error("they are not grouped by their name")
	}
	if groupOf(`"groupLabels":{"env":"prod"},`, "Disk", "a") == groupOf(`"groupLabels":{"env":"test"},`, "Disk", "a") {
		t.Error("two groups were taken for one")
	}
	if groupOf(`"prompt":"Sum these up.",`, "Disk", "a") != "" {
		t.Error("a program's request was taken for a notification")
	}
}

func TestOtherBodiesAreNoNotifications(t *testing.T) {
	for _, body := range []string{``, `text`, `[]`, `{"alerts":[]}`, `{"groupKey":"g","alerts":3}`, `{"groupKey":"g","alerts":[`} {
		if _, isAlert := alert.Parse([]byte(body), redact.New()); isAlert {
			t.Errorf("%q was taken for one", body)
		}
	}
}
