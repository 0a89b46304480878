package policy

// Hours is a set of times of the week in one time zone. The zero value is always.
type Hours struct{}
