package e2e

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/browsertest"
)

var cardPictures = flag.Bool("card-pictures", false, "remake docs/images/card-*.png")

// cardPage is the demo page on a phone.
type cardPage struct {
	*browsertest.Page
	t *testing.T
}

func (p cardPage) say(persona, text string) {
	p.t.Helper()
	p.Click("#personas label", persona)
	p.Type("#text", text+kb.Enter)
	p.Wait(`!document.querySelector("#text").value`) // it is emptied once the bot has the message
}

func (p cardPage) tap(persona, label string) {
	p.t.Helper()
	p.Click("#personas label", persona)
	if slices.Contains([]string{"Edit", "Reject with note", "Withdraw", "Break glass"}, label) {
		p.Click(".card button", "More")
	}
	p.Click(".card button", label)
}

// reply answers the latest card that can be decided.
func (p cardPage) reply(text string) {
	p.t.Helper()
	p.Click(".message:has(.card button[data-tone=good]) .reply", "Reply")
	p.Type("#text", text+kb.Enter)
	p.Miss("#replying", "")
}

// fill answers the dialog that a tap opened.
func (p cardPage) fill(text, submit string) {
	p.t.Helper()
	p.See("dialog button", submit)
	browsertest.Eval[string](p.Page, `document.querySelector("dialog textarea").value = ""`)
	p.Type("dialog textarea", text)
	p.Click("dialog button", submit)
}

// picture checks that the latest card can be read without scrolling.
func (p cardPage) picture(name string) {
	p.t.Helper()
	const latest = `[...document.querySelectorAll(".card")].at(-1)`
	if spare := browsertest.Eval[float64](p.Page, `scroller.clientHeight - `+latest+`.offsetHeight`); spare < 0 {
		p.t.Errorf("the %s card is %.0f pixels too tall for a phone", name, -spare)
	}
	if !*cardPictures {
		return
	}
	p.Miss(".toast", "")
	p.Wait(`!document.querySelector(".settling") && !document.getAnimations().some((a) => a.effect.target.closest?.(".message:has(.card)"))`)
	browsertest.Eval[bool](p.Page, `document.querySelector("#shot")?.removeAttribute("id"), `+latest+`.id = "shot", shot.scrollIntoView({block: "center"}), true`)
	path := filepath.Join("..", "..", "..", "docs", "images", "card-"+name+".png")
	p.ScreenshotOf("#shot", path)
	if err := keepCommonColours(path); err != nil {
		p.t.Fatal(err)
	}
}

// keepCommonColours rewrites a PNG with a palette, which makes it a third of the size.
func keepCommonColours(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	full, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	box, uses := full.Bounds(), map[color.Color]int{}
	for i := range box.Dx() * box.Dy() {
		uses[full.At(i%box.Dx(), i/box.Dx())]++
	}
	var palette color.Palette
	for _, c := range slices.SortedFunc(maps.Keys(uses), func(a, b color.Color) int { return cmp.Compare(uses[b], uses[a]) }) {
		if len(palette) < 8 || (len(palette) < 256 && colourGap(c, palette.Convert(c)) > 12) {
			palette = append(palette, c)
		}
	}
	small := image.NewPaletted(box, palette)
	draw.Draw(small, box, full, box.Min, draw.Src)
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&out, small); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}

// colourGap is the largest difference in one channel, out of 255.
func colourGap(a, b color.Color) uint32 {
	r1, g1, b1, _ := a.RGBA()
	r2, g2, b2, _ := b.RGBA()
	return max(max(r1, r2)-min(r1, r2), max(g1, g2)-min(g1, g2), max(b1, b2)-min(b1, b2)) >> 8
}

func TestCardsOnTheDemoPage(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	team.Env = slices.DeleteFunc(team.Env, func(setting string) bool { return strings.HasPrefix(setting, "NODBOT_MODEL=") })
	demo := team.Launch("demo")
	page := cardPage{browsertest.Open(t, demo.AwaitLog(`(http://127\S+)\s`)[1]), t}
	page.Resize(browsertest.Phone)

	t.Log("a diff; an invalid edit, then a valid one")
	page.say("dev", "Change 30s to 90s in service.yaml")
	page.See(".card .added", "+timeout: 90s")
	page.picture("diff")
	page.tap("lead", "Edit")
	page.fill(`{"path": `, "Make a new card")
	page.See("dialog [role=alert]", "JSON")
	page.fill(`new_text=60s`, "Make a new card")
	page.See(".card", "was replaced")
	page.See(".card .added", "+timeout: 60s")
	page.tap("lead", "More")
	page.tap("lead", "Show all")
	page.See(".private", `"new_text": "60s"`)
	page.tap("lead", "Approve")
	page.See(".card", "fs_edit succeeded")

	t.Log("a note, and a withdrawal")
	page.say("lead", "/mcp manual fs_read")
	page.See(".message", "manual in this session")
	page.say("dev", "Read docs/runbook.md")
	page.See(".card", "fs_read")
	page.picture("plain")
	page.tap("oncall", "Reject with note")
	page.fill("That one is stale.", "Reject")
	page.See(".card blockquote", "That one is stale.")
	page.say("dev", "Write hello to a.txt")
	page.See(".card", "new file")
	page.tap("dev", "Withdraw")
	page.See(".card", "fs_write was cancelled")

	t.Log("a quorum, passed by breaking the glass")
	page.say("dev", "Delete the folder logs")
	page.See(".card", "Needs 2 approvals")
	page.tap("oncall", "Approve")
	page.See(".card", "1 of 2 approvals, from oncall")
	page.picture("quorum")
	page.tap("lead", "Break glass")
	page.fill("The disk is full.", "Approve alone")
	page.See(".card", "fs_delete succeeded")

	t.Log("two calls with one tap")
	page.say("dev", "Write one to b.txt and write two to c.txt")
	page.tap("lead", "Approve all 2")
	page.See(".card", "2 calls, asked for together")
	page.Miss(".card button", "Approve")

	reloads := 0
	configure := func(rule string) {
		t.Helper()
		path := filepath.Join(demo.AwaitLog(`are in (\S+), until`)[1], "nodbot.yaml")
		config, err := os.ReadFile(path)
		if err := cmp.Or(err, os.WriteFile(path, bytes.Replace(config, []byte("  tools:\n"), []byte("  tools:\n    - "+rule+"\n"), 1), 0o600)); err != nil {
			t.Fatal(err)
		}
		page.say("lead", "/mcp reload")
		reloads++
		page.Wait(fmt.Sprint(`log.textContent.split("Reloaded the config").length > `, reloads))
	}

	t.Log("a routed card calls people, reminds them, expires and is asked for again")
	const routed = `{match: fs_write, level: manual, route: [approvers], approvers: [oncall], notify: [oncall]`
	configure(routed + `, timeout: 3s}`)
	page.say("dev", "Write late to late.txt")
	page.See(".card", "fs_write expired")
	configure(routed + `, timeout: 10m, remind: 9m59s, escalate: [lead]}`)
	page.tap("dev", "Ask again")
	page.See(".card", "fs_write waits for approval")
	page.See(".card .mention", "oncall")
	page.Miss(".card button", "Approve")
	page.See(".message .mention", "lead")
	page.Click("#personas label", "oncall")
	page.See(".private .card", "fs_write")
	page.Miss(".card", "waits for approval")

	t.Log("a yes and a no")
	page.reply("Yes")
	page.See(".private .card", "Approved by oncall")
	page.say("oncall", "Read docs/runbook.md")
	page.reply("no")
	page.See(".card", "the tool is now off")
}
