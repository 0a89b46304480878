also: bunx pnpx uvx
project: true
flags: -y --yes --no-install
operands: command
examples:
  unknown: ["npx tsc --noEmit", "uvx ruff check", "npx -c 'rm x'"]
