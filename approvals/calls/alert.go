package calls

import (
	"nodbot/approvals/alert"
	"nodbot/store"
)

// Alerts says, by session, which alert a thread is about. Each card there names it.
const Alerts store.Table[alert.Alert] = "alert-of/"
