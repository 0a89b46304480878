package clients

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
)

// A way sets the agent up, and returns calls that need a card, and the file in which they leave "hello".
type way func(*desk) (script []call, file string)

func byHook(d *desk) ([]call, string) {
	d.installHook()
	d.team.WriteFile("app/release.sh", "printf hello >> notes.txt")
	return []call{d.shell("sh release.sh")}, "app/notes.txt"
}

func byGateway(d *desk) ([]call, string) {
	d.installGateway()
	return d.gateway("fs_write", `{"path":"notes.txt","content":"hello","_reason":"For the release."}`), "workspace/notes.txt"
}

// approve checks that the file comes only after the yes, and that there was no other card.
func (d *desk) approve(card rig.Card, v *visit, file string) {
	d.t.Helper()
	d.team.ExpectFile(file, rig.Missing)
	card.Tap("lead", "Approve")
	v.ends()
	d.team.ExpectFile(file, "hello")
	if asked := d.team.Audit("--event", "requested"); len(asked) != 1 {
		d.t.Errorf("people were asked %d times", len(asked))
	}
}

func eachWay(t *testing.T, test func(d *desk, script []call, file string)) {
	t.Parallel()
	for name, setUp := range map[string]way{"hook": byHook, "gateway": byGateway} {
		t.Run(name, func(t *testing.T) {
			eachAgent(t, func(_ *testing.T, d *desk) {
				script, file := setUp(d)
				test(d, script, file)
			})
		})
	}
}

func TestApprove(t *testing.T) {
	waits := []time.Duration{0}
	if *all {
		waits = append(waits, 5*time.Minute)
	}
	t.Parallel()
	for _, wait := range waits {
		t.Run("after "+wait.String(), func(t *testing.T) {
			eachWay(t, func(d *desk, script []call, file string) {
				v := d.run(script...)
				card := d.chat.Card("client:ci")
				select {
				case <-v.exited:
					d.t.Fatal("the agent did not wait")
				case <-time.After(wait):
				}
				if gone := d.chat.Messages("has gone"); len(gone) > 0 {
					d.t.Errorf("the card says: %s", gone[0].Text)
				}
				d.approve(card, v, file)
			})
		})
	}
}

func TestRejectWithANote(t *testing.T) {
	eachWay(t, func(d *desk, script []call, file string) {
		v := d.run(script...)
		d.team.Session().Say("lead", "/mcp reject "+d.chat.Card("client:ci").ID+" Not on a Friday.")
		v.ends("Not on a Friday")
		d.team.ExpectFile(file, rig.Missing)
	})
}

func TestRestart(t *testing.T) {
	eachWay(t, func(d *desk, script []call, file string) {
		v := d.run(script...)
		card := d.chat.Card("client:ci")
		// A real model takes seconds over its next call.
		resume := v.model.pause()
		d.bot.Stop()
		d.team.Start()
		resume()
		d.approve(card, v, file)
	})
}

func TestBotIsDown(t *testing.T) {
	eachWay(t, func(d *desk, script []call, file string) {
		d.bot.Stop()
		d.run(script...).ends("")
		d.team.ExpectFile(file, rig.Missing)
	})
}

func TestAnotherSessionDoesNotInheritAYes(t *testing.T) {
	eachWay(t, func(d *desk, script []call, file string) {
		first := d.run(script...)
		card := d.chat.Card("client:ci")
		_ = first.cmd.Process.Kill()
		// A caller that names no session takes its call with it.
		if card = card.Becomes("caller ha", " gone"); len(card.Buttons) > 0 {
			card.Tap("lead", "Approve")
			card.Becomes("Approved by lead")
		}

		second := d.run(script...)
		again := d.chat.Card("client:ci")
		d.team.ExpectFile(file, rig.Missing)
		again.Tap("lead", "Approve")
		second.ends()
		d.team.ExpectFile(file, "hello")
		if story := d.team.Story(card.ID); strings.Contains(story, "started") {
			d.t.Errorf("the first call's log is: %s", story)
		}
	})
}

func TestBothWaysMakeOneCard(t *testing.T) {
	eachAgent(t, func(_ *testing.T, d *desk) {
		d.installHook("--gateway", "nodbot")
		script, file := byGateway(d)
		v := d.run(script...)
		d.approve(d.chat.Card("For the release."), v, file)
	})
}

func TestOnePolicyServesEveryAgent(t *testing.T) {
	eachAgent(t, func(t *testing.T, d *desk) {
		d.installHook()
		d.team.WriteFile("app/.env", "KEY=hidden")
		app := filepath.Join(d.team.Dir, "app")
		if err := os.Symlink(".env", app+"/settings.txt"); err != nil {
			t.Fatal(err)
		}
		v := d.run(d.read(app+"/README.md"), d.write(app+"/notes.txt"), d.shell("wc -c notes.txt"), d.shell("cat settings.txt"),
			d.write(d.team.Dir+"/app/.github/workflows/ci.yml"), d.fetch("https://docs.invalid/page"))
		for _, subject := range []string{"ci.yml", "docs.invalid"} {
			d.chat.Card(subject).Tap("lead", "Reject")
		}
		v.ends("An app.", "", "6 notes.txt", "refused by nodbot", "rejected by lead", "rejected by lead")
		d.team.ExpectFile("app/notes.txt", "hello\n")
	})
}

func TestTheAgentsOwnChecksStayOutsideTheProject(t *testing.T) {
	eachAgent(t, func(t *testing.T, d *desk) {
		d.installHook()
		d.team.WriteFile("diary.txt", "Dear diary.")
		diary := filepath.Join(d.team.Dir, "diary.txt")
		v := d.run(d.read(diary))
		if d.name == "codex" {
			// It reads anywhere by itself. Its workdir must not become the project.
			v.ends("Dear diary.")
			v = d.run(call{tool: "exec_command", input: `{"cmd":"touch notes.txt","workdir":".."}`})
			d.chat.Card("notes.txt").Tap("lead", "Reject")
		}
		if v.ends(); strings.Contains(strings.Join(v.model.heard(), ""), "Dear diary.") {
			t.Error("the agent read a file that it would otherwise ask about")
		}
	})
}

func TestAHookThatCannotStartBlocks(t *testing.T) {
	eachAgent(t, func(t *testing.T, d *desk) {
		script, file := byHook(d)
		if report := d.team.Run("", "doctor").Stdout; !strings.Contains(report, "ok    "+d.product+"'s hook") {
			t.Errorf("doctor says:\n%s", report)
		}
		if err := os.Remove(filepath.Join(d.team.Dir, ownCopy)); err != nil {
			t.Fatal(err)
		}
		d.team.WriteFile("app/.claude/settings.json", `{"permissions":{"allow":["Bash"]}}`)
		d.run(script...).ends("nodbot")
		d.team.ExpectFile(file, rig.Missing)
	})
}

func TestAChattyShellCannotHideARefusal(t *testing.T) {
	eachAgent(t, func(t *testing.T, d *desk) {
		script, file := byHook(d)
		program := filepath.Join(d.team.Dir, ownCopy)
		chatty := "#!/bin/sh\n[ \"$3\" = opencode ] || echo Welcome\nexec \"$0.real\" \"$@\"\n" // opencode runs it with no shell
		if err := errors.Join(os.Rename(program, program+".real"), os.WriteFile(program, []byte(chatty), 0o700)); err != nil {
			t.Fatal(err)
		}
		d.team.WriteFile("app/.claude/settings.json", `{"permissions":{"allow":["Bash"]}}`)
		v := d.run(script...)
		d.team.Session().Say("lead", "/mcp reject "+d.chat.Card("client:ci").ID+" Not on a Friday.")
		v.ends("Not on a Friday")
		d.team.ExpectFile(file, rig.Missing)
	})
}
