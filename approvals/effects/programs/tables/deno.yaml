project: true
commands:
  run: {project: true, options: {-A --allow-all --allow-env --allow-net --allow-read: {}}, operands: script}
  eval: {operands: code}
  task test check lint fmt: {project: true, operands: text...}
stdin: code
examples:
  read: [deno --version]
  unknown: [deno task build, deno eval 1]
