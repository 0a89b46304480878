flags: -q -v --color= --frozen --locked --offline --quiet --verbose
commands:
  version locate-project: {does: read}
  search: {does: read, flags: --limit=, operands: host...}
  tree metadata:
    does: change
    flags: -d -e= -i= -p= --depth= --duplicates --format-version= --no-deps
    options:
      # Without these it may write Cargo.lock.
      --frozen --locked: {instead: read}
  build b check c test t clippy bench doc fmt:
    project: true
    shape: command
    flags: -p= -F= --all --all-features --all-targets --bin= --features= --lib --no-default-features --no-run --package= --release --test= --tests --workspace
    options: {--check: {}}
    operands: text
  run r: {project: true, flags: --bin= --release, operands: text...}
  add update install: {does: change unknown, action: install, operands: name...}
  clean: {does: destroy}
  publish yank: {does: change unknown, operands: name...}
version: -V
examples:
  read: ["cargo --version"]
  unknown: ["cargo test --workspace parser", "cargo clippy -- -D warnings"]
  destroy: ["cargo clean"]
