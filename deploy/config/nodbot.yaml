# A start for the package, Compose and Kubernetes. docs/config.md lists every key.
# Send the bot `/mcp whoami`: it answers with the `chats` and `people` to add here.

mcpServers:
  # This folder is read-only to nodbot, so what it writes lies under /var/lib/nodbot.
  fs: {builtin: files, root: /var/lib/nodbot/workspace, enabled: true}

policy:
  tools:
    - {match: "fs_*", level: manual}
