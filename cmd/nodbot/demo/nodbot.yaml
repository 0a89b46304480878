chats: ["web:demo"]

people:
  lead:   {role: owner,    ids: ["web:lead"]}
  oncall: {role: approver, ids: ["web:oncall"]}
  dev:    {role: member,   ids: ["web:dev"]}

mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
  sh: {builtin: shell, root: ./workspace, enabled: true}

policy:
  tools:
    - {match: "*", does: [secret], level: blocked}
    - {match: "*", only: [read], level: auto}
    - {match: "*", does: [destroy], level: manual, approvals: 2, break_glass: true}
    - {match: "*", level: manual}
