also: gojq
does: read
inert: globs
flags: >
  -a -c -C -e -j -M -n -r -R -s -S --arg== --argjson== --color-output --compact-output --exit-status --indent= --join-output
  --monochrome-output --null-input --raw-input --raw-output --slurp --sort-keys --stream --tab --unbuffered
options:
  --rawfile== --slurpfile==: {value: read}
operands: jq read...
examples:
  read: ["jq -r '.items[] | {env: .spec.env}' a.json", "jq --arg name web '.[$name]' a.json", "jq '.usage.total_tokens, .secret.name' a.json"]
  read secret: ["jq -n env", "jq -n '$ENV.KEY'", "jq . ~/.docker/config.json", "jq -n --rawfile k .env '$k'"]
  read unknown: ["jq -f filter.jq a.json", "jq -n 'import \"a\" as $a; $a'", "jq -r .private_key account.json"]
