package preview

import (
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
)

// describeStaged reads git's diff of the index, and makes each file's header a note above its hunks.
func describeStaged(text string, preview *calls.Preview) {
	var files, lines []string
	inHeader := false
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		names, isHeader := strings.CutPrefix(line, "diff --git ")
		switch {
		case isHeader:
			files, inHeader = append(files, newName(names)), true
			lines = append(lines, `\ ./`+files[len(files)-1])
		case len(files) == 0 && strings.HasSuffix(line, ":") && len(lines) == 0: // the server's heading
		case !inHeader || strings.HasPrefix(line, "@@ "):
			lines, inHeader = append(lines, line), false
		case !startsWithAny(line, "index ", "--- ", "+++ ", "similarity ", "new file mode 100644"):
			lines = append(lines, `\ `+line)
		}
	}
	preview.Text = msg.Text(strings.Join(lines, "\n"))
	if len(files) > 0 {
		preview.Headline = msg.DoCommitStaged.With(len(files), calls.SomeOf(files))
	} else if strings.TrimSpace(preview.Text.Text) == "" {
		preview.Text, preview.Headline = msg.NothingStaged, msg.DoCommitNothing
	}
}

// newName takes "a/old b/new". A name may hold " b/" itself, so two that are the same are found by their length.
func newName(names string) string {
	if half := len(names) / 2; half > 2 && names[2:half] == names[half+3:] {
		return names[2:half]
	}
	if _, name, found := strings.Cut(names, " b/"); found {
		return name
	}
	return names // quoted, for its unusual characters
}
