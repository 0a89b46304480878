package policy

// Rules is policy.tools, in order.
type Rules struct{}
