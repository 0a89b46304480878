package config

// ParseEnv lets the fuzzer leave the process's environment alone.
var ParseEnv = parseEnv
