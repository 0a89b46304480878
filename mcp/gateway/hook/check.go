package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"
)

// Finding is about one file that names nodbot's hook. Each text ends with the fix.
type Finding struct {
	Agent Agent
	File  string
	// Faults say why the agent would skip the hook, go on after it has failed, or be unable to run it.
	Faults []string
	// Gaps say which calls the hook does not get, perhaps on purpose.
	Gaps []string
}

// Check looks at the hooks of this user and of a folder. It runs nothing.
func Check(folder string) (findings []Finding) {
	for _, agent := range Agents {
		for _, file := range agent.files(folder) {
			if text := readText(file); runsHook.MatchString(strings.ReplaceAll(text, `\"`, `"`)) {
				f := Finding{Agent: agent, File: file}
				if agent == Opencode {
					f.checkPlugin(text)
				} else {
					f.checkSettings(text, folder)
				}
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func (f *Finding) fault(format string, values ...any) {
	f.Faults = append(f.Faults, fmt.Sprintf(format, values...))
}

func (f *Finding) printAgain() string {
	return fmt.Sprintf("use what nodbot hook --agent %s --print-settings prints", f.Agent)
}

func (f *Finding) checkPlugin(text string) {
	switch kind := filepath.Ext(f.File); {
	case kind != ".js" && kind != ".ts":
		f.fault("the hook is skipped, since only .js and .ts files are loaded; rename the file")
	case !strings.Contains(text, "export ") || !strings.Contains(text, dialects[Opencode].event):
		f.fault("the hook is skipped, since the file is no plugin; %s", f.printAgain())
	case slices.Contains([]string{"1", "true"}, strings.ToLower(os.Getenv("OPENCODE_PURE"))):
		f.fault("the hook is skipped, since OPENCODE_PURE turns plugins off; unset it")
	}
	var words []string
	if _, command, found := strings.Cut(text, "...words] = "); found && json.NewDecoder(strings.NewReader(command)).Decode(&words) == nil {
		f.checkProgram(words)
	}
}

func (f *Finding) checkProgram(words []string) {
	if len(words) == 0 || !filepath.IsAbs(words[0]) {
		return // the agent's PATH may not be this one
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		f.fault("%s cannot be run; %s", words[0], f.printAgain())
	}
}

func (f *Finding) checkSettings(text, folder string) {
	s, err := f.Agent.parse([]byte(text))
	if err != nil {
		f.fault("the hook is skipped, since the file cannot be read (%v); mend it", err)
		return
	}
	event := dialects[f.Agent].event
	hooks := slices.DeleteFunc(s.ours(f.Agent, f.File), func(h installed) bool { return h.event != event })
	if len(hooks) == 0 {
		f.fault("the hook is skipped, since it does not stand under hooks.%s as it should; %s", event, f.printAgain())
	}
	for _, h := range hooks {
		if why := f.Agent.skips(h, folder); why != "" {
			f.fault("the hook is skipped, since %s", why)
		}
		f.checkHook(h)
	}
	if f.Agent == Gemini {
		f.checkFolderTrust()
	}
}

func (f *Finding) checkHook(h installed) {
	command, _, guarded := strings.Cut(h.Command, "||")
	words, _ := shell.Fields(command, nil) // a line that does more is not followed
	f.checkProgram(words)
	wait, _ := time.ParseDuration(h.flag("wait"))
	wait, timeout := cmp.Or(wait, DefaultWait), f.Agent.timeout(h.handler)
	switch speaks, _ := ParseAgent(cmp.Or(h.flag("agent"), string(Claude))); {
	case speaks != f.Agent:
		f.fault("the hook answers in another agent's dialect; give it --agent %s", f.Agent)
	case h.Async, h.Type != "command" && (f.Agent != Cursor || h.Type != ""):
		f.fault("calls do not wait for the hook; %s", f.printAgain())
	case timeout <= wait:
		f.fault("the hook times out after %s, before its wait of %s is over; %s", timeout, wait, f.printAgain())
	case f.Agent == Cursor && !h.FailClosed, f.Agent != Cursor && !guarded && h.OnFailure != "block":
		f.fault("a call runs if the hook cannot start; %s", f.printAgain())
	}
	if !strings.Contains(h.Command, failOnDeny) {
		f.Gaps = append(f.Gaps, "a refusal is missed if a shell profile prints anything; add "+failOnDeny)
	}
	if h.matcher != nil && !slices.Contains([]string{"", "*", ".*"}, *h.matcher) {
		f.Gaps = append(f.Gaps, fmt.Sprintf(`the hook gets only the tools that match %q; set its matcher to "*"`, *h.matcher))
	}
	if h.If != "" {
		f.Gaps = append(f.Gaps, fmt.Sprintf(`the hook gets only the calls that match %q; remove its "if"`, h.If))
	}
}

func (a Agent) timeout(h handler) time.Duration {
	unit, usual := time.Second, 10*time.Minute
	if a == Gemini {
		unit = time.Millisecond
	}
	if a == Gemini || a == Cursor {
		usual = time.Minute
	}
	return cmp.Or(time.Duration(h.Timeout*float64(unit)), usual)
}

// skips says which switch keeps the agent from running the hook, or "".
func (a Agent) skips(h installed, folder string) (why string) {
	if a == Codex {
		return h.codexSkips()
	}
	for _, file := range a.files(folder) {
		s, _ := a.parse([]byte(readText(file)))
		// Only managed settings can turn a managed hook off.
		reaches := slices.Contains(managedClaude, file) || !slices.Contains(managedClaude, h.file)
		switch {
		case a == Claude && s.AllowManagedHooksOnly != nil && *s.AllowManagedHooksOnly && slices.Contains(managedClaude, file) && file != h.file:
			return "allowManagedHooksOnly is set; move the hook into " + file
		case a == Gemini && slices.Contains(s.HooksConfig.Disabled, cmp.Or(h.Name, h.Command)):
			return "hooksConfig.disabled lists it; take it off that list in " + file
		case a == Claude && s.DisableAllHooks != nil && *s.DisableAllHooks && reaches:
			why = "disableAllHooks is set; remove that from " + file
		case a == Gemini && isOff(s.HooksConfig.Enabled):
			why = "hooksConfig.enabled is false; remove that from " + file
		case isOff(s.DisableAllHooks), s.HooksConfig.Enabled != nil:
			why = ""
		}
	}
	return why
}

// Gemini CLI drops even the user's own hooks in a folder that it does not trust.
func (f *Finding) checkFolderTrust() {
	var trust map[string]string
	_ = json.Unmarshal([]byte(readText(filepath.Join(filepath.Dir(Gemini.settingsFile()), "trustedFolders.json"))), &trust) // there may be none
	for _, folder := range slices.Sorted(maps.Keys(trust)) {
		if trust[folder] == "DO_NOT_TRUST" {
			f.Gaps = append(f.Gaps, fmt.Sprintf("the hook is skipped in %s, which is not trusted; type /permissions there if its calls should ask", folder))
		}
	}
}
