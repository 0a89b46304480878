package main

import (
	"os"

	"nodbot/mcp/gateway/hook"
)

// checkHooks tells of the coding agents here that have nodbot as their hook.
func checkHooks() (findings []finding) {
	folder, _ := os.Getwd()
	for _, f := range hook.Check(folder) {
		part := f.Agent.Product() + "'s hook"
		for _, fault := range f.Faults {
			findings = append(findings, finding{failed, part, f.File + ": " + fault})
		}
		for _, gap := range f.Gaps {
			findings = append(findings, finding{warned, part, f.File + ": " + gap})
		}
		if len(f.Faults)+len(f.Gaps) == 0 {
			findings = append(findings, finding{passed, part, f.File + " is set up to ask nodbot"})
		}
	}
	return findings
}
