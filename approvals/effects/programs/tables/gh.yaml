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
          --sort= --state= --status= --user= --verbose --visibility= --watch --workflow= --yaml -j= --attempt= --closed --exclude-drafts
          --exclude-pre-releases --extension= --filename= --fork --merged=? --no-archived --ref= --source --template= --topic=
        options: &filters
          -q= --jq=: {value: jq}
        operands: &names name...
        words: &local
          "https://github.com/*": {}
          "*://* *.*/*/*": {does: unknown}
      merge close:
        does: change
        flags: -b= -m -r -s -t= --auto --body= --comment= --merge --reason= --rebase --squash --subject=
        options:
          -d --delete-branch: {does: destroy}
        operands: name...
      create comment edit review reopen ready checkout:
        does: change
        flags: -a -b= -B= -c -d -H= -l= -m -r -s -t= --add-label= --approve --assignee= --base= --body= --comment=? --draft --fill --head= --label= --reviewer= --title=
        options:
          -F= --body-file=: {value: read}
        operands: name...
      delete: &delete {does: destroy, action: delete, flags: -y --yes, operands: name...}
  run:
    commands:
      list ls: {does: read, flags: *listing, options: {-w=: {}, -q= --jq=: {value: jq}}}
      view watch: {does: read, flags: *listing, options: *filters, operands: *names, words: *local}
      rerun cancel download: {does: change, flags: --failed, operands: name...}
      delete: *delete
  workflow release repo label cache ruleset gist variable extension org project:
    commands:
      list ls view: {does: read, flags: *listing, options: *filters, operands: *names, words: *local}
      create edit clone fork sync run enable disable upload download: {does: change, operands: name...}
      delete: *delete
  search:
    commands:
      code commits issues prs repos: {does: read, flags: *listing, options: *filters, operands: host...}
  status version: {does: read}
  config: {shape: never, operands: text..., words: {"*token*": {does: secret}}}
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
    flags: -i --include --paginate --silent --slurp
    options:
      -q= --jq=: {value: jq}
      -H= --header=: {when: {"accept:* x-github-api-version:*": {}}}
      -X= --method=: {value: text, when: {get head: {}, delete: {instead: destroy}, "*": {instead: change}}}
      -f= -F= --field= --raw-field=: {instead: change, value: data}
      --input=: {instead: change, value: read}
    words:
      "*://* //*": {does: unknown}
      "*/contents/*.example": {}
      "*/contents/*.env */contents/*.env[.?]* */contents/*.pem */contents/*.key */contents/*.tfstate": {does: secret}
    operands: name
examples:
  read: ["gh run list -w ci.yml", "gh api -X GET search/issues -f q=bug", "gh api graphql -f query='{viewer {login}}'", "gh api repos/a/b/commits?per_page=5", "gh pr view 12 --json title -q .title", "gh -R a/b issue list --state open", "gh run view 5 --log-failed", "gh api repos/a/b/pulls --paginate"]
  read secret: ["gh auth token", "gh auth status -t", "gh pr list --json title --jq env", "gh api repos/a/b/contents/.env"]
  change: ["gh api graphql -f query='mutation {a}'", "gh api -X GET -X POST a -f b=1", "gh pr merge 12 --squash", "gh api repos/a/b/issues -f title=x"]
  destroy: ["gh repo delete a/b --yes", "gh api -X DELETE repos/a/b"]
  read unknown: ["gh pr view --web", "gh api https://example.com/x"]
  change destroy: ["gh pr merge 12 -d"]
