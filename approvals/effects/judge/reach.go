package judge

import (
	"path"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/effects/files"
)

// LeavesProject reports whether a call touches a file outside its project, by name or through a link.
func (j Judge) LeavesProject(tool Tool, input args.Value, place files.Place) bool {
	disk := &noting{Disk: place.Disk}
	place.Disk = disk
	for _, part := range j.Call(tool, input, place).Parts {
		disk.paths = append(disk.paths, part.Targets...)
	}
	place.Disk = disk.Disk
	return slices.ContainsFunc(disk.paths, func(file string) bool {
		return path.IsAbs(file) && file != "/dev/null" && !strings.HasPrefix(file, "/dev/std") && !place.Inside(file)
	})
}

// Reach lists the paths that a call touches, by their names alone.
func (j Judge) Reach(tool Tool, input args.Value, place files.Place) (reach files.Reach) {
	place.Reach = &reach
	j.Call(tool, input, place)
	slices.Sort(reach.Paths)
	slices.Sort(reach.Trees)
	return files.Reach{Paths: slices.Compact(reach.Paths), Trees: slices.Compact(reach.Trees)}
}

// noting keeps the paths that a disk was asked about.
type noting struct {
	files.Disk
	paths []string
}

func (n *noting) Resolve(file string) (string, error) {
	n.paths = append(n.paths, file)
	return n.Disk.Resolve(file)
}
