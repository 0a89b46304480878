# Most settings of -c, --git-dir and --exec-path are left out: each can make any subcommand run a program.
local_flags: true
flags: -P --no-pager --no-optional-locks --literal-pathspecs
options:
  -C=: {value: dir}
  -c=: {when: {color.*=* core.pager=cat core.quotepath=* user.name=* user.email=*: {}}}
commands:
  status:
    does: read
    inert: true
    flags: -b -s -u=? -v -z --branch --ignored=? --long --no-renames --porcelain=? --short --show-stash --untracked-files=? --ignore-submodules=?
    operands: list...
  log show diff whatchanged shortlog rev-list diff-tree diff-index diff-files range-diff:
    does: read
    flags: >
      -NUM -a -b -c -e -E -F -g -i -m -p -P -r -R -s -u -w -W -z -B=? -C=? -M=? -U=? -n=?
      --abbrev=? --abbrev-commit --after= --all --all-match --basic-regexp --ancestry-path --author= --author-date-order --before= --binary
      --boundary --branches=? --cached --cc --check --cherry --cherry-mark --cherry-pick --children --color=? --color-moved=?
      --color-words=? --committer= --compact-summary --count --date= --date-order --decorate=? --diff-algorithm= --diff-filter=
      --dirstat=? --email --exit-code --extended-regexp --find-copies=? --find-renames=? --first-parent --fixed-strings --follow
      --format=? --full-history --full-index --function-context --graph --grep= --histogram --ignore-all-space
      --ignore-blank-lines --ignore-cr-at-eol --ignore-space-at-eol --ignore-space-change --ignore-submodules=? --invert-grep
      --left-only --left-right --max-count= --max-parents= --merge-base --merges --min-parents= --minimal --name-only --name-status
      --no-abbrev --no-color --no-commit-id --no-decorate --no-ext-diff --no-merges --no-notes --no-pager --no-patch --no-prefix
      --no-renames --no-textconv --no-walk=? --not --numbered --numstat --objects --oneline --parents --patch --patience
      --perl-regexp --pickaxe-regex --pretty=? --quiet --raw --regexp-ignore-case --relative=? --relative-date --remotes=?
      --reverse --right-only --root --shortstat --simplify-by-decoration --since= --skip= --source --staged --stat=? --submodule=?
      --exclude= --show-notes=? --ws-error-highlight= --stat-width= --stat-count= --summary --tags=? --text --topo-order --unified=? --until= --walk-reflogs --word-diff=?
    options:
      -G= -S=: {value: pattern}
      -L=: {value: object}
      --output=: {value: write}
      --no-index: {operands: search search}
    operands: object...
  cherry show-branch: {does: read, flags: -a -r -v --all, operands: text...}
  fsck: {does: read, flags: --full --no-dangling --unreachable}
  hash-object: {does: read, operands: read...}
  # Any operand but a remote's name is an address.
  ls-remote: {does: read, flags: -h -t --heads --refs --symref --tags, operands: host..., words: &remote {"refs/*": {}, "*[:/.]*": {does: unknown}}}
  notes bisect sparse-checkout:
    commands:
      list log show: {does: read, operands: text...}
  blame annotate:
    does: read
    flags: -c -e -f -l -n -p -s -t -w -C=? -M=? -L= --date= --line-porcelain --porcelain --show-email --since=
    operands: object...
  grep:
    does: read
    flags: >
      -NUM -a -c -E -F -h -H -i -I -l -L -n -o -p -P -q -v -w -W -A= -B= -C= --and --break --cached --color=? --count
      --files-with-matches --fixed-strings --full-name --heading --ignore-case --line-number --name-only --not --or
    options:
      -e=: {value: pattern, first: true}
    operands: pattern object...
  cat-file: {does: read, flags: -e -p -s -t, operands: object...}
  ls-files ls-tree check-ignore check-attr:
    does: read
    inert: true
    flags: -a -c -d -i -k -l -m -o -q -r -s -t -u -v -z --cached --deleted --directory --eol --error-unmatch --exclude-standard --full-name --full-tree --ignored --long --modified --name-only --others --stage --unmerged
    operands: list...
  rev-parse merge-base name-rev show-ref describe count-objects version:
    does: read
    inert: true
    flags: >
      -H -q -v --abbrev=? --abbrev-ref=? --absolute-git-dir --all --always --contains --dirty=? --exact-match --fork-point --git-common-dir
      --git-dir --git-path= --head --heads --is-ancestor --is-bare-repository --is-inside-work-tree --is-shallow-repository --long --match=
      --name-only --quiet --short=? --show-cdup --show-prefix --show-toplevel --symbolic-full-name --tags --verify
    operands: text...
  for-each-ref: {does: read, flags: --contains=? --count= --format= --merged=? --no-merged=? --points-at= --sort=, operands: text...}
  symbolic-ref: {does: read, flags: -q --quiet --short, operands: text}
  branch:
    does: change
    bare: read
    flags: -a -r -v -q -t --all --color=? --format= --no-color --no-track --remotes --show-current --sort= --track --verbose
    options:
      -l --list --contains --no-contains --merged --no-merged --points-at: {instead: read}
      -d -D --delete: {instead: destroy, action: delete}
      -f -M --force: {does: destroy}
      -m -c -u= --move --set-upstream-to= --unset-upstream: {instead: change}
    operands: name...
  tag:
    does: change
    bare: read
    flags: --format= --sort=
    options:
      -l -n=? --list --contains --merged --no-merged --points-at: {instead: read}
      -a -s -m= --annotate --message=: {instead: change}
      -d --delete: {instead: destroy, action: delete}
      -f --force: {does: destroy}
    operands: name...
  remote:
    does: read
    flags: -v --verbose
    commands:
      get-url: {does: read, flags: --all --push, operands: name}
      show: {does: read, flags: -n, operands: host, words: *remote}
      add set-url rename set-head update: {does: change, operands: name...}
      remove rm prune: {does: destroy, operands: name...}
  config:
    # With one operand it prints a setting, which may be a token unless its key is listed.
    # After the key, a flag is its new value.
    local_flags: true
    shape: never
    flags: --global --local --system --show-origin --show-scope --bool --get --get-all
    options:
      -l --list: {instead: read unknown}
      --add --unset --unset-all --replace-all: {does: change}
    commands:
      get: {does: unknown, flags: --global --local --system --show-origin, operands: text, words: {user.name user.email remote.*.url branch.* core.*: {instead: read}}}
      user.name user.email remote.*.url branch.* core.* init.* pull.* push.* commit.* merge.* diff.* rebase.* color.*:
        {does: change, bare: read, action: update, operands: text...}
      "*token* *password* *extraheader credential.*": {does: change, bare: read secret, action: update, operands: text...}
      "*.*": {does: change, bare: unknown, action: update, operands: text...}
  reflog:
    does: read
    flags: -NUM -n= --all --date= --format= --oneline
    commands:
      show HEAD: {does: read, operands: text...}
      expire delete drop: {does: destroy, flags: --expire= --expire-unreachable=, operands: name...}
  stash:
    does: change
    shape: command
    options:
      -u -k -m= --include-untracked --keep-index --message=: {does: change}
    commands:
      list show: {does: read, flags: -p --date= --name-only --name-status --oneline --patch --stat, operands: text...}
      push save pop apply: {does: change, flags: -q --index, operands: text...}
      drop clear: {does: destroy, action: discard, operands: name...}
  worktree:
    commands:
      list: {does: read, flags: -v --porcelain}
      add: {does: change, action: create, flags: -b= --detach, operands: name...}
      remove prune: {does: destroy, action: delete, flags: -f --force, operands: name...}
  submodule:
    does: read
    commands:
      status: {does: read, flags: --recursive, operands: list...}
      deinit: {does: destroy, flags: -f --all --force, operands: name...}
      foreach: {does: unknown, flags: -q --quiet --recursive, operands: shell}
      add init sync update: {does: change, flags: --init --recursive --remote, operands: name...}
  add:
    does: change
    shape: command
    flags: -A -N -u -v --all --intent-to-add --update
    options:
      -n --dry-run: {instead: read}
      -f --force: {operands: read...}
    operands: list...
  commit:
    does: change
    action: commit
    project: true
    shape: command
    flags: -a -q -s -v -m= --all --allow-empty --author= --fixup= --message= --no-edit --quiet --signoff
    options:
      -n --amend --no-verify: {}
      -F= --file=: {value: read}
    operands: list...
  push:
    does: change
    action: push
    flags: -q -u -v --quiet --set-upstream
    options:
      --all --tags --follow-tags --no-verify -n --dry-run: {action: run}
      -d -f --delete --force --force-with-lease=? --mirror --prune: {does: destroy}
    words:
      "+* :*": {does: destroy}
    shape: operands
    operands: noun name...
  fetch pull:
    does: change
    shape: operands
    flags: -p -q -t -v --all --autostash --depth= --ff-only --no-edit --no-rebase --prune --quiet --rebase --tags --unshallow
    operands: name...
  clone init: {does: change, flags: -q -b= --bare --branch= --depth= --filter= --quiet --single-branch, operands: name...}
  apply:
    does: change
    flags: -3 -R -v --cached --index
    options:
      --check: {instead: read}
    operands: read...
  merge rebase cherry-pick revert am mv:
    does: change
    flags: -m= -q --continue --ff-only --no-commit --no-edit --no-ff --onto= --squash --stat
    options:
      --abort --skip: {does: destroy}
    operands: name...
  switch:
    does: change
    shape: command
    flags: -c= -d -q -t --create= --detach --track
    options:
      -f -C= --discard-changes --force: {does: destroy}
    operands: name...
  checkout:
    # Its operand may be a branch or a file whose changes are lost; one with a dot is taken for a file.
    does: change
    flags: -q -t --detach --track
    options:
      -b: {operands: name name}
      -B -f -p --force --ours --theirs: {does: destroy}
    words:
      "*[0-9].[0-9] *[0-9].[0-9][0-9] *[0-9].x": {}
      "*.* */ :* -- src src/* lib makefile dockerfile gemfile": {does: destroy}
    operands: name discard...
  restore:
    does: destroy
    action: discard
    flags: -q -s= --source=
    options:
      -S --staged: {instead: change, action: update}
      -W --worktree: {does: destroy}
    operands: name...
  reset:
    does: change
    flags: -q --mixed --soft
    options:
      --hard --merge --keep: {does: destroy}
    operands: name...
  clean:
    does: destroy
    flags: -d -f -q -x -X -e= --force
    options:
      -n --dry-run: {instead: read}
    operands: name...
  rm:
    does: destroy
    action: delete
    flags: -f -q -r --force
    options:
      --cached: {instead: change, action: update}
    operands: name...
  gc prune filter-branch filter-repo update-ref checkout-index read-tree: {does: destroy, operands: text...}
  credential credential-*: {does: read secret, operands: text...}
examples:
  read:
    - "git log -- internal/token"
    - "git -c color.ui=false diff $(git merge-base HEAD main)..HEAD"
    - "git ls-remote --heads origin"
    - "git apply --check fix.patch"
    - git status -sb
    - git -C ../lib --no-pager log --oneline -n 5 main..HEAD -- src
    - git diff --stat HEAD~1
    - git show HEAD:README.md
    - git branch -avv
    - git branch --contains abc123
    - git tag -l 'v1.*'
    - git remote -v
    - git stash list
    - git config user.email
    - git clean -nd
  read secret: ["git show HEAD:.env", "git log -p -- .env", "git diff --no-index /dev/null ~/.netrc", "git credential fill"]
  read edit: ["git diff --output=changes.patch"]
  change: ["git commit -am fix", "git branch topic", "git tag v1", "git push origin main", "git stash", "git config core.pager cat", "git checkout -b topic", "git checkout v1.2.0"]
  change destroy: ["git checkout main src", "git push --force", "git push origin :topic", "git reset --hard", "git checkout .", "git checkout -- Makefile"]
  destroy: ["git branch -D topic", "git clean -fdx", "git restore main.go", "git stash drop"]
  read unknown: ["git -c core.pager=id log", "git ls-remote ext::id", "git log $(git describe)", "git config --list", "git diff --ext-diff", "git grep -O x", "git symbolic-ref HEAD refs/heads/x", "git log --out=x", "git config user.name --global", "git config user.email --help", "git log -p -S AKIA", "git grep -i aws_secret_access_key"]
  unknown: ["git lg"]
  destroy unknown: ["git --git-dir .git clean -fd", "git lfs prune"]
  read edit destroy: ["git show HEAD~1:src/a.ts > ./src/a.ts"]
