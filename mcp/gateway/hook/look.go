package hook

import (
	"maps"
	"slices"

	"nodbot/approvals/effects/files"
	"nodbot/mcp/gateway/internal/remote"
)

// look adds to the question what the bot asked about this machine's disk.
func look(q *remote.Question, asked files.Look) {
	q.Look, q.Found = false, asked.Find()
	links := maps.Clone(q.Links)
	for _, file := range slices.Concat(asked.Paths, asked.Trees, q.Found.Paths, q.Found.Trees) {
		if noteLinks(links, file) != nil {
			q.Found.Whole = false
		}
	}
	if len(links) > remote.MaxLinks {
		q.Found.Whole = false
		return
	}
	q.Links = links
}
