package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/browsertest"
)

func TestDemoTakesANewcomerThroughEveryPrompt(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	team.Env = []string{"TZ=UTC", "TMPDIR=" + team.Dir} // no account, key or model
	demo := team.Launch("demo")
	page := browsertest.Open(t, demo.AwaitLog(`is at (http\S+)\n`)[1])
	dir := demo.AwaitLog(`are in (\S+), until`)[1]
	workspace := filepath.Join(filepath.Base(dir), "workspace")
	inConsole := func(selector, text string) string {
		return "[...frames[0].document.querySelectorAll(" + strconv.Quote(selector) + ")].find((node) => node.textContent.includes(" + strconv.Quote(text) + "))"
	}
	try := func(prompt string) { page.Click("#prompts button", prompt) }
	be := func(persona string) {
		page.Click("#personas label", persona)
		page.Wait(inConsole("#me", persona))
	}
	approve := func() { page.Click(".card button[data-tone=good]", "Approve") }

	t.Log("from a request to an approved write")
	page.Click("#start", "")
	page.See(".card", "fs_write")
	page.Wait(inConsole("#cards .card", "fs_write"))
	team.ExpectFile(workspace+"/notes.txt", rig.Missing)
	be("dev")
	approve()
	page.See(".toast", "Ask lead or oncall")
	be("lead")
	approve()
	page.See(".card", "Approved by lead")
	page.See(".message", "Done.")
	team.ExpectFile(workspace+"/notes.txt", "Checkout is back to normal.\n")

	t.Log("the console acts as the chosen persona")
	try("Change a setting")
	page.See(".card .added", "replicas: 4")
	be("oncall")
	page.Wait(inConsole("#cards button", "Approve"))
	browsertest.Eval[bool](page, inConsole("#cards button", "Approve")+".click(), true")
	page.See(".card", "Approved by oncall")
	page.See(".card", "fs_edit succeeded")

	t.Log("the rest, on a phone")
	page.Resize(browsertest.Phone)
	try("Read the runbook")
	page.See(".message pre", "Check the dashboard")
	try("Delete the logs")
	page.See(".card", "fs_delete")
	approve()
	page.See(".toast", "1 of the 2 approvals")
	be("lead")
	approve()
	page.See(".card", "fs_delete succeeded")
	team.ExpectFile(workspace+"/logs/backup.txt", rig.Missing)
	be("dev")
	try("Read a secret")
	page.See(".message", "makes it blocked")
	try("Allow one write")
	page.See(".message", "Only an approver or an owner")
	be("oncall")
	try("Allow one write")
	page.See(".message", "Granted")
	try("Write again")
	page.See(".message:last-child:has(img)", "status.txt")
	team.ExpectFile(workspace+"/status.txt", "All clear.\n")
	try("See what happened")
	page.See(".message", "6 calls decided: 3 approved, 1 auto, 1 by grant, 1 blocked")
	page.Type("#text", "/mcp console"+kb.Enter)
	page.See(".message", "the console needs no link")
	expectNoSideScroll(t, page)
	page.Click("#views label", "Console")
	page.See("#console", "")
	page.Wait(inConsole(".legend", "3 approved"))

	t.Log("an outage takes fifteen reads and one tap")
	page.Click("#views label", "Chat")
	try("Fix an outage")
	page.See(".card", "Restart payments")
	team.ExpectFile(workspace+"/services/payments/status.txt", "stuck\n")
	approve()
	page.See(".message", "Restarted payments.")
	team.ExpectFile(workspace+"/services/payments/status.txt", "running\n")
	try("See what happened")
	page.See(".message", "22 calls decided: 4 approved, 16 auto")

	page.Go("about:blank")
	demo.Stop()
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("the scratch folder is still there: %v", err)
	}
}
