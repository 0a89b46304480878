does: read secret
flags: "-0 --null"
operands: name
words:
  path home user shell lang pwd term virtual_env node_env gopath goroot java_home pythonpath kubeconfig aws_profile aws_region hostname tz: {instead: read}
examples:
  read: ["printenv PATH"]
  read secret: ["printenv", "printenv GITHUB_TOKEN"]
  read unknown: ["printenv PATH GITHUB_TOKEN"]
