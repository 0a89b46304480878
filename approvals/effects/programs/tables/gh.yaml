flags: -R= --repo=
commands:
  pr issue:
    commands:
      list ls view status diff checks:
        does: read
        flags: &listing >
          -a= -A= -b= -B= -c -e= -H= -l= -L= -s= -S= -u= --all --app= --archived --assignee= --author= --base= --branch= --color=
          --comments --commit= --created= --draft --event= --exit-status --fail-fast --head= --interval= --job= --json= --label=
          --language= --limit= --log --log-failed --mention= --milestone= --name-only --order= --owner= --patch --required --search=
          --sort= --state= --status= --user= --verbose --visibility= --watch --workflow= --yaml
        options: &filters
          -q= --jq=: {value: jq}
        operands: &names name...
        words: &local
          "https://github.com/*": {}
          "*://* *.*/*/*": {does: unknown}
      create comment edit review close reopen ready merge checkout:
        does: change
        flags: -a -b= -B= -c -d -H= -l= -m -r -s -t= --add-label= --approve --assignee= --auto --base= --body= --comment=? --draft --fill --head= --label= --merge --rebase --reviewer= --squash --title=
        options:
          -F= --body-file=: {value: read}
          --delete-branch: {does: destroy}
        operands: name...
      delete: &delete {does: destroy, action: delete, flags: -y --yes, operands: name...}
  run workflow release repo label cache ruleset:
    commands:
      list ls view watch: {does: read, flags: *listing, options: *filters, operands: *names, words: *local}
      create edit clone fork sync run rerun cancel enable disable upload download: {does: change, operands: name...}
      delete delete-asset: *delete
  search:
    commands:
      code commits issues prs repos: {does: read, flags: *listing, options: *filters, operands: host...}
  status: {does: read}
  auth:
    commands:
      status: {does: read, options: {-t --show-token: {does: secret}}}
      token git-credential: {does: read secret, operands: text...}
      login logout refresh switch setup-git: {does: change}
  secret:
    commands:
      list: {does: read}
      set: {does: change, shape: never, flags: -b= --body=, operands: name}
      delete: *delete
  api:
    does: read
    action: send
    flags: -i --include --paginate --silent --slurp
    options:
      -q= --jq=: {value: jq}
      -H= --header=: {when: {"accept:* x-github-api-version:*": {}}}
      -X= --method=: {when: {get head: {}, delete: {instead: destroy}, "*": {instead: change}}}
      -f= -F= --field= --raw-field=: {instead: change, value: data}
      --input=: {instead: change, value: read}
    words:
      "*://* //*": {does: unknown}
    operands: name
examples:
  read: ["gh pr view 12 --json title -q .title", "gh -R a/b issue list --state open", "gh run view 5 --log-failed", "gh api repos/a/b/pulls --paginate"]
  read secret: ["gh auth token", "gh auth status -t", "gh pr list --json title --jq env"]
  change: ["gh pr merge 12 --squash", "gh api repos/a/b/issues -f title=x"]
  destroy: ["gh repo delete a/b --yes", "gh api -X DELETE repos/a/b"]
  read unknown: ["gh pr view --web", "gh api https://example.com/x"]
