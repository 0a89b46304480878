version: "2"

run:
  build-tags: [faults]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        only-cmd-reaches-tools:
          files: ["**/bot/**", "**/commands/**", "**/approvals/**", "**/store/**", "**/mcp/gateway/**", "!$test"]
          deny:
            - {pkg: nodbot/mcp$, desc: "only cmd may import mcp, so that no path leads around the gate"}
            - {pkg: nodbot/mcp/files, desc: "only mcp and cmd may import the files server"}
            - {pkg: nodbot/mcp/internal, desc: "only mcp may use its connections"}
            - {pkg: nodbot/cmd, desc: "imports point down"}
        # inbox -> runs -> turn -> cards -> outbox -> chat
        inbox-imports-down:
          files: ["**/bot/inbox/**", "!$test"]
          deny:
            - {pkg: nodbot/bot$, desc: "imports point down"}
        runs-imports-down:
          files: ["**/bot/runs/**", "!$test"]
          deny:
            - {pkg: nodbot/bot$, desc: "imports point down"}
            - {pkg: nodbot/bot/inbox, desc: "imports point down"}
            - {pkg: nodbot/commands, desc: "imports point down"}
        turn-imports-down:
          files: ["**/bot/turn/**", "!$test"]
          deny:
            - {pkg: nodbot/bot$, desc: "imports point down"}
            - {pkg: nodbot/bot/inbox, desc: "imports point down"}
            - {pkg: nodbot/bot/runs, desc: "imports point down"}
            - {pkg: nodbot/commands, desc: "imports point down"}
        cards-imports-down:
          files: ["**/bot/cards/**", "!$test"]
          deny:
            - {pkg: nodbot/bot$, desc: "imports point down"}
            - {pkg: nodbot/bot/inbox, desc: "imports point down"}
            - {pkg: nodbot/bot/runs, desc: "imports point down"}
            - {pkg: nodbot/bot/turn, desc: "imports point down"}
            - {pkg: nodbot/commands, desc: "imports point down"}
        outbox-imports-down:
          files: ["**/bot/outbox/**", "!$test"]
          deny:
            - {pkg: nodbot/bot$, desc: "imports point down"}
            - {pkg: nodbot/bot/inbox, desc: "imports point down"}
            - {pkg: nodbot/bot/runs, desc: "imports point down"}
            - {pkg: nodbot/bot/turn, desc: "imports point down"}
            - {pkg: nodbot/bot/cards, desc: "imports point down"}
            - {pkg: nodbot/commands, desc: "imports point down"}
        chat-imports-down:
          files: ["**/bot/chat/**", "!$test"]
          deny:
            - {pkg: nodbot/bot$, desc: "imports point down"}
            - {pkg: nodbot/bot/inbox, desc: "imports point down"}
            - {pkg: nodbot/bot/runs, desc: "imports point down"}
            - {pkg: nodbot/bot/turn, desc: "imports point down"}
            - {pkg: nodbot/bot/cards, desc: "imports point down"}
            - {pkg: nodbot/bot/outbox, desc: "imports point down"}
        commands-know-no-platform:
          files: ["**/commands/**", "!$test"]
          list-mode: lax
          allow: [nodbot/bot/chat]
          deny:
            - {pkg: nodbot/bot, desc: "imports point down"}
        approvals-know-no-chat:
          files: ["**/approvals/**", "**/store/**", "!$test"]
          deny:
            - {pkg: nodbot/bot, desc: "imports point down"}
            - {pkg: nodbot/commands, desc: "imports point down"}
        store-knows-no-approvals:
          files: ["**/store/**", "!$test"]
          deny:
            - {pkg: nodbot/approvals, desc: "stores decide nothing"}
        adapters-decide-nothing:
          files: ["**/bot/slack/**", "**/bot/telegram/**", "**/bot/chat/**", "!$test"]
          deny:
            - {pkg: nodbot/approvals, desc: "adapters decide nothing"}
            - {pkg: nodbot/commands, desc: "adapters decide nothing"}
            - {pkg: nodbot/store, desc: "adapters decide nothing"}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
