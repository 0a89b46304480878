package judge

import "strings"

var (
	pathArguments = strings.Fields("file_path filePath path absolute_path notebook_path target_file")
	dirArguments  = strings.Fields("cwd workdir working_directory dir_path directory")
	treeArguments = strings.Fields("path dir_path target_directory file_path")
)

// agentTools holds the tools that coding agents bring. Where two agents use one name, they mean the same by it.
var agentTools = byName(map[string]Tool{
	"Bash Shell Monitor bash shell shell_command exec_command local_shell run_shell_command": {
		Kind: Shell, Subject: []string{"command", "cmd"}, Dir: dirArguments,
	},
	"Read NotebookRead read read_file view_image":                   {Kind: Read, Subject: pathArguments},
	"Write write write_file":                                        {Kind: Write, Subject: pathArguments},
	"Edit MultiEdit NotebookEdit StrReplace edit multiedit replace": {Kind: Edit, Subject: pathArguments},
	"Delete":            {Kind: Delete, Subject: pathArguments},
	"apply_patch patch": {Kind: Patch, Subject: []string{"command", "input", "patch", "patchText"}},
	"Glob LS glob list list_dir list_directory": {Kind: List, Subject: treeArguments},
	"Grep grep grep_files grep_search search_file_content": {
		Kind: Search, Subject: treeArguments, Pattern: []string{"pattern"}, Filter: []string{"glob", "include", "include_pattern"},
	},
	"read_many_files":   {Kind: Search, Subject: []string{"paths", "include"}, Hidden: true},
	"WebFetch webfetch": {Kind: Fetch, Subject: []string{"url"}},
	"web_fetch":         {Kind: FetchText, Subject: []string{"prompt", "url"}},
	"WebSearch websearch web_search google_web_search":                                                           {Kind: WebSearch, Subject: []string{"query", "search_term"}},
	"BashOutput TaskOutput LSP lsp ReadLints list_background_processes read_background_output get_internal_docs": {Kind: Look},
	// A subagent's calls, and those that a skill leads to, are judged in their turn.
	// Stopping a task ends only what the agent itself started.
	`TodoWrite TodoRead TaskCreate TaskUpdate TaskGet TaskList Task Agent ListAgents ToolSearch Skill AskUserQuestion
	EnterPlanMode ExitPlanMode KillShell KillBash TaskStop CronList ScheduleWakeup ReportFindings
	update_plan request_user_input tool_search spawn_agent wait_agent close_agent list_agent_models
	write_todos enter_plan_mode exit_plan_mode ask_user activate_skill invoke_agent complete_task update_topic
	tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize
	todowrite todoread task skill question invalid`: {Kind: Bookkeeping},
})

var fileServerTools = map[string]Tool{
	"read":   {Kind: Read, Subject: []string{"path"}},
	"list":   {Kind: List, Subject: []string{"path"}},
	"search": {Kind: Search, Subject: []string{"path"}, Pattern: []string{"query"}, Hidden: true},
	"write":  {Kind: Write, Subject: []string{"path"}},
	"edit":   {Kind: Edit, Subject: []string{"path"}},
	"move":   {Kind: Move, Subject: []string{"source"}, To: []string{"destination"}},
	"delete": {Kind: Delete, Subject: []string{"path"}},
}

// AgentTool returns one of the tools of Claude Code, Codex, Gemini CLI, opencode or Cursor.
func AgentTool(name string) (Tool, bool) { tool, ok := agentTools[name]; return tool, ok }

// FileServerTool returns a tool of the built-in file server, by its name without the server's.
// Its root is both the Cwd and the Project of a call.
func FileServerTool(name string) (Tool, bool) { tool, ok := fileServerTools[name]; return tool, ok }

func byName(groups map[string]Tool) map[string]Tool {
	tools := map[string]Tool{}
	for names, tool := range groups {
		for name := range strings.FieldsSeq(names) {
			tools[name] = tool
		}
	}
	return tools
}
