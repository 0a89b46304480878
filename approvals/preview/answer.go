package preview

import (
	"regexp"
	"strings"
)

// failure matches how a short answer starts, or what it holds, when a server reports an error without flagging it.
var failure = regexp.MustCompile(`(?i)\A[\s#*\[{"❌]*(?:` +
	`(?:[\w.]+ ){0,3}[\w.]*(?:error|exception)(?: \d+| \(\w+\))*\]?:|` +
	`error"\s*:\s*[{"][^"}]|error\s*(?:\n|\z|executing|occurred|while|in )|fatal:|panic:|traceback \(|` +
	`(?:failed|unable) to |could not |cannot )|` +
	`\A[^\n]{0,80}\b(?:no such (?:column|table|file|function|host)|syntax error|(?:permission|access) denied|does not exist|command not found)\b`)

// ReadsAsFailure reports whether an answer that its server did not flag looks like an error all the same.
// A long one is taken for content, such as a log, that only tells of errors.
func ReadsAsFailure(answer string) bool {
	const longest, mostLines = 1000, 12
	return len(answer) <= longest && strings.Count(answer, "\n") < mostLines && failure.MatchString(answer)
}
