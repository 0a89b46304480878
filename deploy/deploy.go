// Package deploy holds the set-up files that the binary prints, exactly as they are in this folder.
package deploy

import _ "embed" // for the files below

// SlackManifest creates a Slack app, in Socket Mode, with the scopes and events that the bot needs.
//
//go:embed slack-manifest.yaml
var SlackManifest string
