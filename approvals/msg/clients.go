package msg

// CallerHasGone is a warning on the card of another agent's call.
var CallerHasGone = define("caller_has_gone", "Its caller has gone. It runs only if the same session comes back for it.")
