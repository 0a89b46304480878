// Package clients drives the makers' own coding agents, and Alertmanager, through the built nodbot.
//
// By default its tests take Claude Code and the quick cases. make test-clients takes them all.
package clients
