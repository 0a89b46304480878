# Every key, each with a value that is not its default.
x-careful: &careful {level: manual, approvals: 2}
chats:
  - slack:C0OPS
  - telegram:-1001234567890
people:
  lead: {role: owner, ids: ["slack:U0LEAD", "telegram:1001"]}
  oncall: {role: sre, ids: ["slack:U0CALL"]}
  dev: {ids: web:dev}
guests: ignore
mcpServers:
  fs: {builtin: files, root: ./workspace, read_only: true, enabled: true}
  repo:
    command: ./bin/server
    args: [-y, 010, --api-key, arg-secret]
    env: {HOME: /home/repo, DEBUG: true, KEY_FILE: /etc/key, SSH_KEY: ~/.ssh/id, DB: "postgres://app:p%40ss@db/app", GH_TOKEN: env-secret}
    cwd: run
    enabled: true
    roots: [./repo, ~/other]
    exclude: ["**/.env"]
    path_args: [out]
    must_confirm: [move_file]
    description_policy: brief
    label: PRÖD
    preview: server-filesystem
  wiki:
    url: "https://wiki.example.com/mcp?api_key=query-secret&page=first"
    type: streamableHttp
    headers: {Authorization: "Bearer ${WIKI_TOKEN}", Accept: text/plain}
    enabled: true
    mode: debug
    oauth: {client_id: id, client_secret: oauth-secret, scopes: [read, write]}
    on_auth_error: get-token --for 'the wiki'
    protocol_version: 2025-06-18
    connect_timeout: 1s
    start_timeout: 2s
    request_timeout: 3s
    heartbeat_interval: 4s
    idle_timeout: 5s
    concurrent_calls: 6
    reconnect_max_retries: 0
    preview:
      put: {read: get, args: {id: page}, content: body}
  spare: {url: "${UNSET}", disabled: true}
policy:
  timeout: 20m
  on_reject: turn
  max_unattended: 3
  approval_chat: telegram:-1001234567890
  args_dir: args
  rate: none
  budgets:
    person: {daily: {tokens: 1000, cost: 1.5}}
    chat: {monthly: {cost: 20}}
  roles:
    sre: {like: approver, forever_blocked: ["fs_*"]}
    guest: {permanently_allowed: ["wiki:query"], require_approval: []}
  tools:
    - {match: "fs_*", when: {path: {under: [secrets, keys]}}, level: blocked}
    - match: fs_read
      level: auto
      limit: 7/1h
      args: {path: {glob: "docs/**", not: {regex: '.*\.key'}}, lines: {max: 9007199254740993}, env: [a, 1], raw: false, id: "5", rest: any}
      hours: [mon-fri 09:00-18:00, sat]
      timezone: UTC
      risk: low
      cost: 0.25
      untrusted_output: false
    - <<: *careful
      match: ["repo_*", "wiki:*"]
      self_approval: false
      approvers: [lead, sre, "slack:S0123"]
      route: [approvers, "slack:C0OPS"]
      notify: oncall
      remind: 5m
      escalate: [owner]
      break_glass: true
      timeout: 1h
      request_timeout: 2m
timezone: Asia/Shanghai
model:
  api: anthropic
  name: "${MODEL:-large}"
  base_url: https://models.example.com/v1/
  key: model-secret
  headers: {X-Team: ops}
  extra: {temperature: 0.5, stream: null}
  system_prompt: |
    Help {{speaker}}.
    Leave $${this} and $that.
  max_steps: 5
  max_tokens: 100
  timeout: 1m
  price: {input: 3, output: 0.5}
context: {max_result_chars: 1, max_tools: 2, max_history_chars: 3, summarize: true}
console: {enabled: true, url: "https://bot.example.com/"}
audit: {file: audit.jsonl}
retention: {calls: 1h, events: 26h, sessions: 1d, audit: forever, every: 1m}
pace_chats: false
clients:
  ci: {token: "${CI_TOKEN}", role: guest, chat: "slack:C0OPS", rate: 1/1s}
schedules:
  - {name: backups, cron: "0 9 * * MON", chat: "slack:C0OPS", prompt: "Check the backups.", role: sre, timezone: UTC}
