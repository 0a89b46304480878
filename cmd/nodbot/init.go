package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"nodbot/cmd/nodbot/config"
	"nodbot/deploy"
)

type initCommand struct {
	Config string
	From   string
}

// starterConfig has no chats or people, which leaves them to pairing.
const starterConfig = `# nodbot's config. Every key is optional, and nodbot doctor checks it.

mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
%s
policy:
  # The first rule that matches wins; with none, a tool is off.
  # manual posts a card and waits; auto runs without one. does and only go by what a call would do.
  tools:
    - {match: "*", does: [secret], level: "off"}
%s    - {match: "*", only: [read], level: auto}
    - {match: "*", level: manual}

# People and chats are added in the chat, from /mcp pair on. To keep them here instead,
# paste the lines that /mcp whoami prints below.
`

const starterEnv = `# nodbot's secrets: keep this file private, and out of version control.

# One chat platform is enough.
TELEGRAM_BOT_TOKEN=
SLACK_BOT_TOKEN=
SLACK_APP_TOKEN=

# The model's name and one key. Without a model, commands and /mcp run still work.
NODBOT_MODEL=
OPENAI_API_KEY=
ANTHROPIC_API_KEY=
# Any other provider: its key in OPENAI_API_KEY, and its address here.
# OPENAI_BASE_URL=http://localhost:11434/v1

# Signs the audit log. Keep a copy with your backups.
NODBOT_AUDIT_KEY=%s
%s`

const nextSteps = `
The Slack app manifest:

%[1]s
1. Make a bot on one platform, and put its token in .env.
   Telegram  Send /newbot to @BotFather, and copy the token to TELEGRAM_BOT_TOKEN.
             Send it /setprivacy, pick your bot and choose Disable. Then add the bot to your group.
   Slack     At https://api.slack.com/apps choose Create New App, From a manifest, and paste the one above.
             Basic Information: make an app-level token with connections:write, for SLACK_APP_TOKEN.
             Install App: install it, and copy the xoxb-… token to SLACK_BOT_TOKEN. Then /invite @nodbot in a channel.
2. Put NODBOT_MODEL in .env too, with OPENAI_API_KEY or ANTHROPIC_API_KEY.
3. Run nodbot doctor%[3]s, and then nodbot serve%[3]s.
4. Its log has a line with /mcp pair CODE. Send that in your chat, and you are the owner; %[2]s needs no change.
5. Ask the bot to write a file, or with no model type: /mcp run fs_write path=hello.txt content=hello
   A card appears. Tap Approve.
`

func (c initCommand) Run() error {
	dir, err := filepath.Abs(filepath.Dir(c.Config))
	if err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(c.Config), ".json") {
		return misuseError{errors.New("--config: the starter config is YAML; give it a name that ends in .yaml")}
	}
	var imported config.Imported
	if c.From != "" {
		if imported, err = c.importServers(dir); err != nil {
			return misuseError{err}
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot create the config's folder: %w", err)
	}

	envFile, variables := filepath.Join(filepath.Dir(c.Config), ".env"), ""
	if len(imported.Variables) > 0 {
		variables = "\n# For the imported servers.\n" + config.EnvLines(imported.Variables)
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	wroteEnv, err := create(envFile, 0o600, fmt.Sprintf(starterEnv, fmt.Sprintf("%x", key), variables))
	if err != nil {
		return err
	}
	wroteConfig, err := create(c.Config, 0o644, fmt.Sprintf(starterConfig, imported.ServerLines(), imported.RuleLines()))
	if err != nil {
		if wroteEnv {
			err = errors.Join(err, os.Remove(envFile))
		}
		return err
	}

	// The long and general part first, so that what concerns these files stays on the screen.
	flag := ""
	if c.Config != defaultConfig {
		flag = " --config " + c.Config
	}
	fmt.Printf(nextSteps[1:]+"\n", deploy.SlackManifest, c.Config, flag)
	c.reportConfig(wroteConfig, imported)
	c.reportEnv(wroteEnv, envFile, imported.Variables)
	if c.From != "" {
		var names []string
		for _, server := range imported.Servers {
			names = append(names, server.Name)
		}
		fmt.Printf("\nFrom %s: %s.\nEach is disabled until you give it enabled: true. Its tools then need a card.\n", c.From, strings.Join(names, ", "))
		for _, note := range imported.Notes {
			fmt.Println("  " + oneLine(note))
		}
	}
	return nil
}

// importServers chooses names that the config and the environment do not use yet.
func (c initCommand) importServers(dir string) (config.Imported, error) {
	home, _ := os.UserHomeDir()
	options := config.ImportOptions{Dir: dir, Home: home, Taken: []string{"fs"}}
	// Files that do not load are left alone all the same.
	if cfg, err := (configFlag{c.Config}).load(); err == nil {
		for _, server := range cfg.Servers {
			options.Taken = append(options.Taken, server.Name)
		}
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "MCP_") {
			options.Taken = append(options.Taken, name)
		}
	}
	from := c.From
	if !strings.HasPrefix(from, "~/") {
		from, _ = filepath.Abs(from) // the same call has just worked for dir
	}
	return config.ImportFile(from, options)
}

// create reports false, and touches nothing, if something of that name exists.
func create(path string, mode os.FileMode, content string) (bool, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("%w; run nodbot init in a folder that you may write to", err)
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return false, errors.Join(err, os.Remove(path))
	}
	return true, nil
}

func (c initCommand) reportConfig(wrote bool, imported config.Imported) {
	switch {
	case wrote:
		fmt.Printf("Wrote %s.\n", c.Config)
	case c.From == "":
		fmt.Printf("%s exists, and is left as it is. A new one would hold:\n\n%s\n", c.Config, fmt.Sprintf(starterConfig, "", ""))
	default:
		fmt.Printf("%s exists, and is left as it is. Paste this under mcpServers:\n\n%s\nAnd this at the top of policy.tools:\n\n%s\n",
			c.Config, imported.ServerLines(), imported.RuleLines())
	}
}

// reportEnv prints no secret, since a terminal's output is kept and shared.
func (c initCommand) reportEnv(wrote bool, path string, variables []config.Variable) {
	if wrote {
		fmt.Printf("Wrote %s, which only you can read, with a new NODBOT_AUDIT_KEY.\n", path)
		return
	}
	fmt.Printf("%s exists, and is left as it is.\n", path)
	var lines []string
	if env, err := (configFlag{c.Config}).env(); err == nil && env.AuditKey == "" {
		lines = append(lines, "NODBOT_AUDIT_KEY=  # make one with: openssl rand -hex 32")
	}
	for _, v := range variables {
		lines = append(lines, fmt.Sprintf("%s=  # see line %d of %s", v.Name, v.Line, filepath.Base(c.From)))
	}
	if len(lines) > 0 {
		fmt.Printf("Paste this into it, and fill in the values:\n\n%s\n", strings.Join(lines, "\n"))
	}
}
