package clients

import (
	"fmt"
	"runtime"
	"strings"
)

// coder is how to run one of the makers' programs without an account, and what its model would call.
type coder struct {
	// name is what --agent takes, and product what the manual's heading has.
	name, product string
	// program is under the agent's folder in .tools.
	program string
	// start returns the arguments and the environment that point it at a model, with telemetry and updates off.
	start func(d *desk, model string) (arguments, env []string)

	shell       func(command string) call
	read, fetch func(target string) call
	write       func(file string) call
	// gateway calls one of nodbot's tools.
	gateway func(tool, input string) []call
}

func calling(tool, input string) func(string) call {
	return func(subject string) call { return call{tool: tool, input: fmt.Sprintf(input, subject)} }
}

// platform is this machine, as npm packages name it.
var platform = runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

var claude = coder{
	name: "claude", product: "Claude Code", program: "@anthropic-ai/claude-code-" + platform + "/claude",
	start: func(_ *desk, model string) (_, _ []string) {
		return []string{"-p", "Go.", "--allowedTools", "mcp__nodbot"}, []string{
			"ANTHROPIC_BASE_URL=" + model, "ANTHROPIC_API_KEY=none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "ENABLE_TOOL_SEARCH=true",
		}
	},
	shell: calling("Bash", `{"command":%q,"description":"For the release."}`),
	read:  calling("Read", `{"file_path":%q}`),
	write: calling("Write", `{"file_path":%q,"content":"hello\n"}`),
	fetch: calling("WebFetch", `{"url":%q,"prompt":"What does it say?"}`),
	gateway: func(tool, input string) []call {
		return []call{{tool: "ToolSearch", input: `{"query":"select:mcp__nodbot__` + tool + `"}`}, {tool: "mcp__nodbot__" + tool, input: input}}
	},
}

var codex = coder{
	name: "codex", product: "Codex", program: "@openai/codex-" + platform + "/vendor/*/bin/codex",
	start: func(_ *desk, model string) (arguments, _ []string) {
		for _, setting := range []string{
			`model="gpt-5.5"`, `model_provider="local"`, `model_providers.local={name="local",wire_api="responses",base_url="` + model + `/v1"}`,
			"analytics.enabled=false", "feedback.enabled=false", "check_for_update_on_startup=false", "features.plugins=false", "features.apps=false",
		} {
			arguments = append(arguments, "-c", setting)
		}
		return append(arguments, "exec", "--skip-git-repo-check", "-s", "workspace-write", "Go."), nil
	},
	shell:   calling("exec_command", `{"cmd":%q}`),
	read:    calling("exec_command", `{"cmd":"cat %s"}`),
	write:   calling("apply_patch", "*** Begin Patch\n*** Add File: %s\n+hello\n*** End Patch"),
	fetch:   calling("exec_command", `{"cmd":"curl %s"}`),
	gateway: func(tool, input string) []call { return []call{{"mcp__nodbot", tool, input}} },
}

var gemini = coder{
	name: "gemini", product: "Gemini CLI", program: ".bin/gemini",
	start: func(d *desk, model string) (_, _ []string) {
		d.merge("~/.gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},
			"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false}}`)
		return []string{"-m", "gemini-2.5-flash", "--yolo", "-p", "Go."}, []string{
			"GOOGLE_GEMINI_BASE_URL=" + model, "GEMINI_API_KEY=none", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
		}
	},
	shell:   calling("run_shell_command", `{"command":%q,"description":"For the release."}`),
	read:    calling("read_file", `{"file_path":%q}`),
	write:   calling("write_file", `{"file_path":%q,"content":"hello\n"}`),
	fetch:   calling("web_fetch", `{"prompt":"Sum up %s"}`),
	gateway: func(tool, input string) []call { return []call{{tool: "mcp_nodbot_" + tool, input: input}} },
}

var opencode = coder{
	name: "opencode", product: "opencode", program: "opencode-" + platform + "/bin/opencode",
	start: func(d *desk, model string) (_, _ []string) {
		d.merge("opencode.json", `{"model":"local/test","provider":{"local":{"npm":"@ai-sdk/openai-compatible","models":{"test":{}},"options":{"baseURL":"`+model+`/v1"}}}}`)
		return []string{"run", "Go."}, []string{
			"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"npm_config_offline=true",
		}
	},
	shell:   calling("bash", `{"command":%q}`),
	read:    calling("read", `{"filePath":%q}`),
	write:   calling("write", `{"filePath":%q,"content":"hello\n"}`),
	fetch:   calling("webfetch", `{"url":%q}`),
	gateway: func(tool, input string) []call { return []call{{tool: "nodbot_" + tool, input: input}} },
}
