package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
)

// demoPage is the demo's chat, as its page speaks to it.
type demoPage struct {
	*testing.T
	url string
}

func (p demoPage) send(action map[string]string) {
	body, _ := json.Marshal(action)
	// A tap that kills the demo may get no answer.
	if response, err := http.Post(p.url+"/chat/events?as=lead", "application/json", strings.NewReader(string(body))); err == nil {
		response.Body.Close()
	}
}

// card waits for a card with that in its title and, if one is named, the button, which it taps.
func (p demoPage) card(title, button string) {
	p.Helper()
	rig.Eventually(p.T, "a card with "+title, func() bool {
		response, err := http.Get(p.url + "/chat/events?as=lead")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		lines := bufio.NewReader(response.Body)
		_, _ = lines.ReadString(' ') // up to the data of the first event
		_, _ = lines.ReadString(' ')
		var room struct {
			Changed []struct {
				ID   string
				Card *chat.Card
			}
		}
		_ = json.NewDecoder(lines).Decode(&room)
		for _, m := range room.Changed {
			if m.Card == nil || !strings.Contains(m.Card.Title, title) {
				continue
			}
			for _, b := range slices.Concat(m.Card.Buttons...) {
				if b.Label == button {
					p.send(map[string]string{"kind": string(chat.Tapped), "message": m.ID, "data": b.Data})
					return true
				}
			}
			return button == ""
		}
		return false
	})
}

func TestTheDemoRepairsThreeFilesThroughACrashAndUndoesIt(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{Build: []string{"-race", "-tags=faults"}}, "")
	launch := func(env ...string) (*rig.Process, demoPage) {
		team.Env = slices.Concat(env, []string{"TZ=UTC"})
		demo := team.Launch("demo", "--dir", "demo")
		return demo, demoPage{t, demo.AwaitLog(`is at (http\S+)\n`)[1]}
	}
	workspace := filepath.Join(team.Dir, "demo/workspace")
	disk := func() map[string]string {
		all := map[string]string{}
		err := filepath.Walk(workspace, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				data, _ := os.ReadFile(path) // a folder has none
				all[strings.TrimPrefix(path, workspace)] = info.Mode().String() + " " + string(data)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return all
	}

	demo, page := launch("NODBOT_FAULT_CRASH=after 1 finished")
	if err := errors.Join(os.Chmod(workspace+"/service.yaml", 0o640), os.Chmod(workspace+"/docs/runbook.md", 0o755)); err != nil {
		t.Fatal(err)
	}
	before := disk()
	page.send(map[string]string{"kind": string(chat.Said), "text": `In one plan, replace "30s" with "60s" in service.yaml, ` +
		`replace "dashboard" with "timeout" in docs/runbook.md and move logs/checkout.txt to archive/checkout.txt`})
	page.card("plan of 3 steps", "Approve")
	<-demo.Exited()
	if midway := disk(); !strings.Contains(midway["/service.yaml"], "60s") || midway["/docs/runbook.md"] != before["/docs/runbook.md"] {
		t.Fatalf("it was not killed after the first step: %q", midway)
	}

	_, page = launch()
	page.card("plan of 3 steps succeeded", "")
	if repaired := disk(); !strings.Contains(repaired["/docs/runbook.md"], "timeout") || repaired["/archive/checkout.txt"] != before["/logs/checkout.txt"] {
		t.Fatalf("it did not finish: %q", repaired)
	}
	page.card("plan of 3 steps succeeded", "Undo")
	page.card("undo of 3 steps succeeded", "")
	if diff := cmp.Diff(before, disk()); diff != "" {
		t.Errorf("(-before +after):\n%s", diff)
	}
}
