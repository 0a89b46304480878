chats: ["web:demo"]

people:
  lead:   {role: owner,    ids: ["web:lead"]}
  oncall: {role: approver, ids: ["web:oncall"]}
  dev:    {role: member,   ids: ["web:dev"]}

mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}

policy:
  tools:
    - {match: "fs_*", when: {path: {under: secrets}}, level: blocked}
    - {match: "fs_{read,list}", level: auto, limit: 20/10m}
    - {match: fs_delete, level: manual, approvals: 2, break_glass: true}
    - {match: "fs_*", level: manual}
