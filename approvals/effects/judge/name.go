package judge

import (
	"slices"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/toolname"
)

// ByName is what an MCP tool does, going by its name. readOnly is its server's hint, which alone lowers nothing.
func ByName(name string, readOnly bool) effects.Part {
	meaning := toolname.Judge(name, readOnly)
	var part effects.Part
	for _, effect := range meaning.Effects {
		set, _ := effects.Parse(string(effect)) // both use the names that rules do
		part.Effects |= set
	}
	if action := effects.Action(meaning.Verb); action != effects.Run && meaning.Object != "" && slices.Contains(effects.Actions, action) {
		part.Action, part.Object = action, meaning.Object
	}
	if part.Effects.Has(effects.Unknown) {
		part.Cause = effects.Cause{Kind: effects.UnlistedTool, Subject: name}
	}
	return part
}

var usualEffects = map[Kind]effects.Set{
	Bookkeeping: 0, Look: effects.Read, List: effects.Read, Read: effects.Read, Search: effects.Read,
	Write: effects.Edit, Edit: effects.Edit, Move: effects.Edit, Patch: effects.Edit, Delete: effects.Destroy,
}

// Usual returns the effects of most of the tool's calls, if it has such.
func (t Tool) Usual() (effects.Set, bool) {
	usual, known := usualEffects[t.Kind]
	return usual, known
}

// FilesystemTools are those of @modelcontextprotocol/server-filesystem.
func FilesystemTools() map[string]Tool {
	path := []string{"path"}
	return byName(map[string]Tool{
		"read_file read_text_file read_media_file": {Kind: Read, Subject: path},
		"read_multiple_files":                      {Kind: Read, Subject: []string{"paths"}},
		"list_directory list_directory_with_sizes directory_tree search_files get_file_info": {Kind: List, Subject: path},
		"list_allowed_directories":    {Kind: Look},
		"write_file create_directory": {Kind: Write, Subject: path},
		"edit_file":                   {Kind: Edit, Subject: path},
		"move_file":                   {Kind: Move, Subject: []string{"source"}, To: []string{"destination"}},
	})
}
