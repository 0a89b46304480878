package clients

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestAlertmanager(t *testing.T) {
	t.Parallel()
	team, bot := newTeam(t, "    - {match: fs_write, level: manual}\n")
	team.Model.Script(func(r modeltest.Request) modeltest.Response {
		if last := r.Messages[len(r.Messages)-1]; last.Role == agent.User && strings.Contains(last.Text, "91% used") {
			return modeltest.Response{Calls: []agent.Call{{Name: "fs_write", Arguments: `{"path":"notes.txt","content":"hello"}`}}}
		}
		return modeltest.Response{Text: "The logs filled the disk."}
	})
	receiver := manual(t, `'''\w*\n(- name: nodbot\n  webhook_configs:.*?)'''`)[0]
	team.WriteFile("token", token+"\n")
	team.WriteFile("alertmanager.yml", "route: {receiver: nodbot, group_wait: 0s, group_interval: 1s, repeat_interval: 1s}\nreceivers:\n"+
		strings.NewReplacer(manualsURL, bot.URL, "/etc/alertmanager/nodbot-token", team.Dir+"/token").Replace(receiver))

	// The alert comes while the bot is down, so it is Alertmanager's retry that arrives.
	bot.Stop()
	address := startAlertmanager(t, team.Dir)
	alert := `[{"labels":{"alertname":"DiskFull"},"annotations":{"summary":"91% used"}}]`
	if answer := ask(t, http.MethodPost, address+"/api/v2/alerts", alert); !strings.HasPrefix(answer, "200") {
		t.Fatal(answer)
	}
	team.Start()
	s := team.At(chat.Place{Chat: team.Chat.Group(0)})
	heading := s.Expect("DiskFull")
	thread := team.At(chat.Place{Chat: heading.Chat, Thread: heading.Message})
	thread.Card("notes.txt").Tap("lead", "Approve")
	thread.Expect("The logs filled the disk.")
	team.ExpectFile("workspace/notes.txt", "hello")

	sent := func() (n int) {
		_, count, _ := strings.Cut(ask(t, http.MethodGet, address+"/metrics", ""), `alertmanager_notifications_total{integration="webhook"} `)
		_, _ = fmt.Sscan(count, &n)
		return n
	}
	before := sent()
	rig.Eventually(t, "the alert to be repeated", func() bool { return sent() >= before+2 })
	if headings := s.Messages("DiskFull"); len(headings) != 1 {
		t.Errorf("one alert began %d threads", len(headings))
	}
}

func startAlertmanager(t *testing.T, dir string) (address string) {
	program, err := exec.LookPath("prometheus-alertmanager") // Debian's name
	if err != nil {
		program = "alertmanager"
	}
	cmd := exec.CommandContext(t.Context(), program, "--config.file=alertmanager.yml", "--storage.path=alerts", "--cluster.listen-address=", "--web.listen-address=127.0.0.1:0")
	cmd.Dir, cmd.Env = dir, []string{}
	log, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatalf("install Alertmanager, as make test does on Debian: %v", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	lines, written := bufio.NewScanner(log), ""
	for lines.Scan() {
		if _, rest, found := strings.Cut(lines.Text(), `"Listening on" address=`); found {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return "http://" + rest
		}
		written += lines.Text() + "\n"
	}
	t.Fatalf("Alertmanager did not start:\n%s", written)
	return ""
}

func ask(t *testing.T, method, address, body string) string {
	request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.Status + "\n" + string(answer)
}
