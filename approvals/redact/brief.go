package redact

import (
	"nodbot/approvals/rich"
)

// Brief masks the secrets in s before it cuts it, since half a secret would not be recognised.
func (r *Redactor) Brief(s string, limit int) string { return rich.Cut(r.Text(s), limit) }
