package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"
)

// development is the version of this source, for a build that has no record of its commit. Raise it after a release.
const development = "0.2.0-dev"

// Git fills these in when it makes a source archive.
const (
	archivedTag    = "$Format:%(describe:tags)$"
	archivedCommit = "$Format:%h$"
)

// release is set by the linker.
var release string

func version() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(release, versionOf(cmp.Or(info, &debug.BuildInfo{}), archivedTag, archivedCommit))
}

// versionOf believes an archive before Go, which records whatever repository the source was unpacked in.
func versionOf(info *debug.BuildInfo, tag, commit string) string {
	filled := func(text string) bool { return text != "" && !strings.Contains(text, "%") }
	recorded := map[string]string{}
	for _, setting := range info.Settings {
		recorded[setting.Key] = setting.Value
	}
	switch {
	case filled(tag):
		return tag
	case filled(commit):
		return development + "+" + commit
	case strings.HasPrefix(info.Main.Version, "v"):
		return info.Main.Version
	case recorded["vcs.modified"] == "true":
		return fmt.Sprintf("%s+%.12s.dirty", development, recorded["vcs.revision"])
	case recorded["vcs.revision"] != "":
		return fmt.Sprintf("%s+%.12s", development, recorded["vcs.revision"])
	}
	return development
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("nodbot", version())
	return err
}
