package policy

import (
	"nodbot/approvals/effects/toolname"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
)

// Words in tools' names.
const (
	harmfulWords = match.RemovingWords + "write overwrite rewrite edit modify replace upsert put drop truncate clear flush" +
		" reset revert restore revoke chmod chown exec execute eval evaluate invoke spawn kill terminate restart reboot shutdown" +
		" uninstall sudo send publish upload download submit pay "
	// These are harmful as verbs, and harmless as what a reading verb reads: run_job, but get_run.
	harmfulVerbs match.Words = " run command cmd shell bash sh zsh powershell ssh script post reply forward email mail notify push merge" +
		" patch update set save apply deploy rollback install transfer refund copy cp sync stop "
	readingWords match.Words = " read get list ls search find query describe show view lookup fetch stat status info count tree" +
		" inspect grep glob cat diff "
	changingWords match.Words = " create add insert append make mkdir new start trigger toggle enable disable close cancel mark" +
		" approve assign generate "
	joiningWords match.Words = " and or then "
	// Reading these hands over the keys to other systems.
	secretWords match.Words = " env secret secrets credential credentials password passwords "
)

// RiskOf judges a tool by the words in its own name and by its server's hints. Hints alone never lower a risk.
func RiskOf(localName string, h tools.Hints) Risk {
	if h.Destructive != nil && *h.Destructive {
		return High
	}
	words := toolname.Words(localName)
	reads := false
	for _, word := range words {
		if harmfulWords.Has(word) || harmfulVerbs.Has(word) && (!reads || joiningWords.HasAny(words)) {
			return High
		}
		reads = reads || readingWords.Has(word)
	}
	confined := h.ReadOnly != nil && *h.ReadOnly && h.OpenWorld != nil && !*h.OpenWorld
	if reads && confined && !changingWords.HasAny(words) && !secretWords.HasAny(words) {
		return Low
	}
	return Medium
}
