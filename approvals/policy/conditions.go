package policy

// Matcher tests one argument.
type Matcher struct{}

// Conditions maps an argument's name to its test.
type Conditions map[string]Matcher
