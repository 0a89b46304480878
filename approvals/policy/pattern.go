package policy

// Pattern names tools: `server_tool`, `server:tool`, or a glob of either.
type Pattern struct{}
