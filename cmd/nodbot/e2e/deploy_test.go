package e2e

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"nodbot/cmd/nodbot/config"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/mcp"
)

// deployFiles holds the text of the files in deploy, by path.
type deployFiles map[string]string

func readDeployFiles(t *testing.T) deployFiles {
	t.Helper()
	files, root := deployFiles{}, os.DirFS("../../../deploy")
	for _, pattern := range []string{"Dockerfile", "compose*.yaml", "config/*.yaml", "debian/*", "kubernetes/*", "systemd/*"} {
		paths, _ := fs.Glob(root, pattern) // the patterns are valid
		for _, path := range paths {
			data, err := fs.ReadFile(root, path)
			if err != nil {
				t.Fatal(err)
			}
			files[path] = string(data)
		}
	}
	return files
}

// each calls check with the first group of each match, and fails the test if there is no match.
func (files deployFiles) each(t *testing.T, expression string, check func(path, found string)) {
	t.Helper()
	matched := false
	for path, text := range files {
		for _, match := range regexp.MustCompile(expression).FindAllStringSubmatch(text, -1) {
			matched = true
			check(path, match[1])
		}
	}
	if !matched {
		t.Errorf("nothing in deploy matches %s", expression)
	}
}

func TestDeployFilesAgreeWithTheProduct(t *testing.T) {
	files := readDeployFiles(t)
	known := []string{"REDIS_PASSWORD"} // only goes into REDIS_URL
	_, _ = config.ReadEnv("/", func(name string) (string, bool) {
		known = append(known, name)
		return "", false
	})
	files.each(t, `\b((?:NODBOT|SLACK|TELEGRAM|OPENAI|REDIS)_[A-Z_]+)`, func(path, name string) {
		if !slices.Contains(known, name) {
			t.Errorf("%s sets %s, which nodbot does not read", path, name)
		}
	})
	for expression, want := range map[string]string{
		`NODBOT_HTTP_ADDR(?:=|: "|, value: ")(?:127.0.0.1)?([^"\s]+)`:                        ":8080",
		`(?:EXPOSE |http, containerPort: |prometheus.io/port: "|ports: \["[\d.]+:\d+:)(\d+)`: "8080",
		`NODBOT_DATA_DIR(?:=|: |, value: )([^\s}]+)`:                                         "/var/lib/nodbot/data",
		`(?:- state:|name: state, mountPath: |HOME=|WorkingDirectory=)([^\s}]+)`:             "/var/lib/nodbot",
		`(?:\./config:|name: config, mountPath: |USER \S+\nWORKDIR )([\w/]+)`:                "/etc/nodbot",
		`--config"?,? "?([^"\s]+)`:                                                           "/etc/nodbot/nodbot.yaml",
		`(?:--appendfsync, )(\w+)`:                                                           "always",
		`(?:--maxmemory-policy, )(\w+)`:                                                      "noeviction",
	} {
		files.each(t, expression, func(path, got string) {
			if got != want {
				t.Errorf("%s has %s where the others have %s", path, got, want)
			}
		})
	}
	files.each(t, `(?:stop_grace_period: |TimeoutStopSec=|terminationGracePeriodSeconds: )(\d+)`, func(path, seconds string) {
		if grace, _ := time.ParseDuration(seconds + "s"); grace <= mcp.Defaults.RequestTimeout+15*time.Second {
			t.Errorf("%s kills nodbot after %s, when a call may still be ending", path, grace)
		}
	})
}

// The image's own commands and config run here, with its root in the team's folder.
func TestImageCommandsAndProbesWork(t *testing.T) {
	t.Parallel()
	files, team := readDeployFiles(t), rig.New(t, rig.Setup{}, "")
	reroot := strings.NewReplacer("/etc/nodbot", team.Dir, "/var/lib/nodbot", filepath.Join(team.Dir, "state")).Replace
	command := func(instruction string) (words []string) {
		files.each(t, `(?m)^`+instruction+` (\[.*\])$`, func(_, list string) {
			if err := json.Unmarshal([]byte(reroot(list)), &words); err != nil {
				t.Fatal(err)
			}
		})
		return words
	}
	team.Configure(reroot(files["config/nodbot.yaml"]))
	team.Env = append(team.Env, "PATH=", "NODBOT_DATA_DIR="+reroot("/var/lib/nodbot/data"))
	bot := team.Launch(command("CMD")...)
	port := bot.AwaitLog(`msg=listening address=\S+(:\d+)\n`)[1]
	bot.URL = "http://127.0.0.1" + port
	bot.AwaitReadiness(http.StatusOK)

	files.each(t, `httpGet: \{path: ([^,]+), port: http\}`, func(path, probe string) {
		if status, _ := bot.Get(probe); status != http.StatusOK {
			t.Errorf("%s probes %s, which answers %d", path, probe, status)
		}
	})
	health := command("HEALTHCHECK .* CMD")[1:]
	team.Env = append(team.Env, "NODBOT_HTTP_ADDR="+port)
	if got := team.Run("", health...); got.Code != 0 {
		t.Errorf("the image's health check fails: %+v", got)
	}

	s := team.Session()
	s.Say("dev", write("notes.txt", "hello"))
	s.Card("fs_write").Tap("lead", "Approve")
	s.Expect("Done:")
	team.ExpectFile("state/workspace/notes.txt", "hello")
	bot.Stop()
}
