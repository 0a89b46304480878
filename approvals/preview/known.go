package preview

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
)

// knownServer is one whose previews need no config.
type knownServer struct {
	// signature holds the tools that it is recognised by, each with arguments that it must declare.
	signature map[string][]string
	previews  map[string]policy.Preview
}

// The reads whose results have a description of their own.
const (
	stagedTool   = "git_diff_staged"
	snapshotTool = "browser_snapshot"
)

var (
	staged   = policy.Preview{Read: stagedTool, Args: map[string]string{"repo_path": "repo_path"}}
	snapshot = policy.Preview{Read: snapshotTool}
)

var knownServers = []knownServer{
	{ // @modelcontextprotocol/server-filesystem
		map[string][]string{
			"read_text_file": {"path"}, "write_file": {"path", "content"}, "edit_file": {"path", "edits", "dryRun"},
			"move_file": {"source", "destination"}, "list_allowed_directories": nil,
		},
		Filesystem(),
	},
	{ // mcp-server-git
		map[string][]string{stagedTool: {"repo_path"}, "git_commit": {"repo_path", "message"}},
		map[string]policy.Preview{"git_commit": staged},
	},
	{ // @playwright/mcp
		map[string][]string{snapshotTool: nil, "browser_navigate": {"url"}, "browser_click": {"element"}},
		map[string]policy.Preview{
			"browser_click": snapshot, "browser_type": snapshot, "browser_fill_form": snapshot, "browser_select_option": snapshot,
			"browser_hover": snapshot, "browser_drag": snapshot, "browser_drop": snapshot, "browser_press_key": snapshot,
		},
	},
}

// Filesystem is for @modelcontextprotocol/server-filesystem. Its write_file ignores dryRun and writes.
func Filesystem() map[string]policy.Preview {
	return map[string]policy.Preview{
		"edit_file":  {DryRun: "dryRun"},
		"write_file": {Read: "read_text_file", Args: map[string]string{"path": "path"}, Content: "content"},
		// Not get_file_info, whose access time would make an unchanged file look changed.
		"move_file": {Read: "read_text_file", OrRead: "list_directory_with_sizes", Args: map[string]string{"path": "source"}},
	}
}

// ServerOf is a call's server, with a known server's previews wherever the config gives none.
// Nobody asked for those, so they read nothing that the config leaves off.
func ServerOf(p *policy.Policy, catalog tools.Catalog, call calls.Call) policy.Server {
	server := p.Servers[call.Server]
	for _, known := range knownServers {
		if _, has := known.previews[call.LocalName]; has && known.is(catalog, call.Server) {
			previews := maps.Clone(known.previews)
			maps.Copy(previews, server.Previews)
			with := server
			with.Previews = previews
			if slices.ContainsFunc(p.Rules.For(call.Server+"_"+Reader(with, call).Read), turnsOn) {
				return with
			}
		}
	}
	return server
}

func turnsOn(rule *policy.Rule) bool { return rule.Level == policy.Manual || rule.Level == policy.Auto }

func (k knownServer) is(catalog tools.Catalog, server string) bool {
	for name, arguments := range k.signature {
		tool, found := catalog.Find(server + "_" + name)
		if !found || tool.Server != server || slices.ContainsFunc(arguments, func(argument string) bool { return !declares(tool, argument) }) {
			return false
		}
	}
	return true
}

// folderCount is how the built-in server ends the first line about a folder: its name, and the counts of files, folders and bytes.
var folderCount = regexp.MustCompile(`\A.*/ \((\d+) \w+, [^()\n]*\)(?:\n|\z)`)

// deletion counts what the built-in server would delete with a folder.
func deletion(call calls.Call, text string) (headline msg.Message) {
	folder, _ := call.Args.Get("path")
	if counts := folderCount.FindStringSubmatch(text); call.LocalName == "delete" && counts != nil && counts[1] != "0" {
		files, _ := strconv.Atoi(counts[1]) // it matched as digits
		headline = msg.DoDeleteFiles.With(files, path.Clean(folder.Text)+"/")
	}
	return headline
}
