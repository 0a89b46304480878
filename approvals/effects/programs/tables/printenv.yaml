does: read secret
flags: "-0 --null"
operands: name
words:
  path home user shell lang pwd term virtual_env: {instead: read}
examples:
  read: ["printenv PATH"]
  read secret: ["printenv", "printenv GITHUB_TOKEN"]
  read unknown: ["printenv PATH GITHUB_TOKEN"]
