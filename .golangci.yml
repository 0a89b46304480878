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
    rules:
      - {path: _test\.go, text: "^stringsbuilder:"} # their strings are short
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way:
    #   cmd > bot > commands > approvals > store
    #   in bot:       inbox > runs > turn > cards > outbox > chat
    #   in approvals: the gate > replay, permissions > budget, pins > people, preview > calls > audit
    #                 > policy > match > tools > effects > msg > rich
    # A lax rule denies a prefix, but for the longer ones that it allows. "$" ends a package's name.
    depguard:
      rules:
        test-fakes:
          files: ["${base-path}/cmd/nodbot/*.go", "${base-path}/cmd/nodbot/config/**", "${base-path}/cmd/nodbot/internal/**", "!${base-path}/cmd/nodbot/internal/rig/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: nodbot/cmd/nodbot/testkit, desc: "only tests may use it"}
            - {pkg: nodbot/cmd/nodbot/internal/rig, desc: "only tests may use it"}
            - {pkg: nodbot/store/storetest, desc: "only tests may use it"}
        below-cmd:
          files: ["${base-path}/bot/**", "${base-path}/commands/**", "${base-path}/approvals/**", "${base-path}/mcp/**", "${base-path}/store/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: nodbot/cmd, desc: "imports point down"}
            - {pkg: nodbot/store/storetest, desc: "imports point down"}
        no-way-around-the-gate:
          files: ["${base-path}/bot/**", "${base-path}/commands/**", "${base-path}/approvals/**", "${base-path}/store/**", "${base-path}/mcp/gateway/**", "!$test"]
          list-mode: lax
          allow: [nodbot/mcp/gateway/internal]
          deny: [{pkg: nodbot/mcp, desc: "only cmd may reach the tools"}]
        mcp:
          files: ["${base-path}/mcp/**", "!${base-path}/mcp/gateway/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: nodbot/bot, desc: "imports point down"}
            - {pkg: nodbot/commands, desc: "imports point down"}
            - {pkg: nodbot/approvals$, desc: "imports point down"}
            - {pkg: nodbot/mcp/gateway, desc: "imports point down"}
        below-bot:
          files: ["${base-path}/commands/**", "${base-path}/mcp/gateway/**", "!$test"]
          list-mode: lax
          deny: [{pkg: nodbot/bot, desc: "imports point down"}]
        store:
          files: ["${base-path}/store/**", "!$test"]
          list-mode: lax
          allow: [nodbot/store]
          deny: [{pkg: nodbot/, desc: "stores decide nothing"}]
        # In bot.
        adapters:
          files: ["${base-path}/bot/slack/**", "${base-path}/bot/telegram/**", "${base-path}/bot/chat/**", "${base-path}/bot/web/*.go", "!$test"]
          list-mode: lax
          allow: [nodbot/bot/chat, nodbot/approvals/rich, nodbot/approvals/msg, nodbot/approvals/platform, nodbot/store/waits]
          deny: [{pkg: nodbot/, desc: "adapters decide nothing"}]
        inbox:
          files: ["${base-path}/bot/inbox/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: nodbot/bot$, desc: "imports point down"}
            - {pkg: nodbot/bot/slack, desc: "imports point down"}
            - {pkg: nodbot/bot/telegram, desc: "imports point down"}
            - {pkg: nodbot/bot/web, desc: "imports point down"}
        below-inbox:
          files: ["${base-path}/bot/runs/**", "${base-path}/bot/turn/**", "${base-path}/bot/cards/**", "${base-path}/bot/outbox/**", "${base-path}/bot/agent/**", "!$test"]
          list-mode: lax
          deny: [{pkg: nodbot/commands, desc: "imports point down"}]
        runs:
          files: ["${base-path}/bot/runs/**", "!$test"]
          list-mode: lax
          allow: [nodbot/bot/runs, nodbot/bot/turn, nodbot/bot/cards, nodbot/bot/outbox, nodbot/bot/chat, nodbot/bot/agent]
          deny: [{pkg: nodbot/bot, desc: "imports point down"}]
        turn:
          files: ["${base-path}/bot/turn/**", "!$test"]
          list-mode: lax
          allow: [nodbot/bot/turn, nodbot/bot/cards, nodbot/bot/outbox, nodbot/bot/chat, nodbot/bot/agent]
          deny: [{pkg: nodbot/bot, desc: "imports point down"}]
        cards:
          files: ["${base-path}/bot/cards/**", "!$test"]
          list-mode: lax
          allow: [nodbot/bot/cards, nodbot/bot/outbox, nodbot/bot/chat]
          deny: [{pkg: nodbot/bot, desc: "imports point down"}]
        outbox:
          files: ["${base-path}/bot/outbox/**", "!$test"]
          list-mode: lax
          allow: [nodbot/bot/outbox, nodbot/bot/chat]
          deny: [{pkg: nodbot/bot, desc: "imports point down"}]
        agent:
          files: ["${base-path}/bot/agent/**", "!$test"]
          list-mode: lax
          allow: [nodbot/bot/agent]
          deny: [{pkg: nodbot/bot, desc: "imports point down"}]
        # In approvals.
        approvals:
          files: ["${base-path}/approvals/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: nodbot/bot, desc: "imports point down"}
            - {pkg: nodbot/commands, desc: "imports point down"}
        below-the-gate:
          files: ["${base-path}/approvals/*/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: nodbot/approvals$, desc: "imports point down"}
            - {pkg: nodbot/approvals/replay, desc: "imports point down"}
        budget-and-pins:
          files: ["${base-path}/approvals/budget/**", "${base-path}/approvals/pins/**", "!$test"]
          list-mode: lax
          deny: [{pkg: nodbot/approvals/permissions, desc: "imports point down"}]
        people-and-preview:
          files: ["${base-path}/approvals/people/**", "${base-path}/approvals/preview/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: nodbot/approvals/permissions, desc: "imports point down"}
            - {pkg: nodbot/approvals/budget, desc: "imports point down"}
            - {pkg: nodbot/approvals/pins, desc: "imports point down"}
        calls:
          files: ["${base-path}/approvals/calls/**", "!$test"]
          list-mode: lax
          allow: [nodbot/approvals/alert, nodbot/approvals/audit, nodbot/approvals/policy, nodbot/approvals/tools, nodbot/approvals/effects, nodbot/approvals/args, nodbot/approvals/redact, nodbot/approvals/platform, nodbot/approvals/msg, nodbot/approvals/rich]
          deny: [{pkg: nodbot/approvals, desc: "imports point down"}]
        audit:
          files: ["${base-path}/approvals/audit/**", "!$test"]
          list-mode: lax
          allow: [nodbot/approvals/audit, nodbot/approvals/policy, nodbot/approvals/tools, nodbot/approvals/effects, nodbot/approvals/args, nodbot/approvals/redact, nodbot/approvals/platform, nodbot/approvals/msg, nodbot/approvals/rich]
          deny: [{pkg: nodbot/approvals, desc: "imports point down"}]
        policy:
          files: ["${base-path}/approvals/policy/**", "!$test"]
          list-mode: lax
          allow: [nodbot/approvals/policy/match, nodbot/approvals/tools, nodbot/approvals/effects, nodbot/approvals/args, nodbot/approvals/redact, nodbot/approvals/platform, nodbot/approvals/msg, nodbot/approvals/rich]
          deny: [{pkg: nodbot/, desc: "policy is pure"}]
        tools:
          files: ["${base-path}/approvals/tools/**", "!$test"]
          list-mode: lax
          allow: [nodbot/approvals/effects, nodbot/approvals/args, nodbot/approvals/redact, nodbot/approvals/platform, nodbot/approvals/msg, nodbot/approvals/rich]
          deny: [{pkg: nodbot/, desc: "imports point down"}]
        effects:
          files: ["${base-path}/approvals/effects/**", "!$test"]
          list-mode: lax
          allow: [nodbot/approvals/effects, nodbot/approvals/args, nodbot/approvals/redact, nodbot/approvals/platform, nodbot/approvals/msg, nodbot/approvals/rich]
          deny: [{pkg: nodbot/, desc: "effects are pure"}]
        leaves:
          files: ["${base-path}/approvals/alert/**", "${base-path}/approvals/redact/**", "${base-path}/approvals/args/**", "!$test"]
          list-mode: lax
          allow: [nodbot/approvals/redact, nodbot/approvals/args, nodbot/approvals/msg, nodbot/approvals/rich]
          deny: [{pkg: nodbot/, desc: "imports point down"}]
        msg:
          files: ["${base-path}/approvals/msg/**", "${base-path}/approvals/rich/**", "${base-path}/approvals/platform/**", "!$test"]
          list-mode: lax
          allow: [nodbot/approvals/rich]
          deny: [{pkg: nodbot/, desc: "imports point down"}]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
