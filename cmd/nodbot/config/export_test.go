package config

// ParseEnv lets the fuzzer leave the process's environment alone.
var ParseEnv = parseEnv

// KeyLists are those that the loader does not spell out where it reads them.
var KeyLists = map[string][]string{"serverKeys": serverKeys, "matcherKeys": matcherKeys}
