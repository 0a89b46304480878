package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// minSetting is the length under which a value is part of ordinary words.
const minSetting = 4

var (
	harmless  = lazy(`(?i)^(true|false|none|null|auto|enabled|disabled|required|optional|oauth2?|basic|bearer|\d{1,5}|(~|\.\.?)/.*|/[\w.@-]+/[\w./@ -]*)$`)
	pair      = lazy(`([\w.-]+)"?(?:=|: ?)"?([^\s;&",?]+)`)
	urlLogin  = lazy(`://([^\s/?#"]*)@`)
	address   = lazy(`://[^\s";]+`)
	parameter = lazy(`[?&]([\w.-]+)=([^\s&"#]+)`)
	login     = lazy(`(?i)(?:\b(bearer)|(?:^|: ?)(basic|token|bot))\s+([\w.~+/=:-]{8,})(?:$|["'])`)
)

// Harmless reports whether a setting's value is a switch, a small number or a path.
func Harmless(value string) bool { return harmless().MatchString(value) }

// NamesSecret reports whether a setting of that name holds a secret. It takes
// more names than count in free text, where "key" and "signature" are ordinary words.
func NamesSecret(name string) bool {
	words := wordsOf(name)
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(strings.Join(words, ""), end) })
	}
	if len(words) == 0 || endsIn("projectkey", "spacekey", "repokey") {
		return false
	}
	return hintOf(name) != plain || oneOf(words[len(words)-1], "sig pw") || endsIn("token", "key", "auth", "signature", "webhook", "webhookurl")
}

// Set gathers the secrets in settings, for a Redactor to mask wherever they turn up.
type Set struct{ values []string }

// Add takes values that are known to be secret.
func (s *Set) Add(values ...string) {
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minSetting {
			s.values = append(s.values, value)
		}
	}
}

// Find adds a setting's value if its name says so, and any part of it that is a secret by its shape or place.
func (s *Set) Find(name, value string) {
	add := func(secret string) {
		if s.Add(secret); strings.Contains(value, "://") {
			decoded, _ := url.PathUnescape(secret)
			s.Add(decoded, strings.ReplaceAll(decoded, "+", " "))
		}
	}
	for _, secret := range merge((&scanner{text: value, forModel: true}).scan(plain)) {
		if text := value[secret.from:secret.to]; !Harmless(text) {
			add(text)
		}
	}
	for _, pair := range pairsIn(value) {
		if NamesSecret(pair[1]) && !Harmless(pair[2]) && schemeLength(pair[2]+" x") == 0 || hintOf(name) == cookies && len(pair[2]) >= 8 {
			add(pair[2])
		}
	}
	// A password in a URL may hold what a shell would split at, where the scanner stops.
	for _, user := range urlLogin().FindAllStringSubmatch(value, -1) {
		if _, password, given := strings.Cut(user[1], ":"); given {
			add(password)
		} else if len(user[1]) >= 16 { // a token in the user's place
			add(user[1])
		}
	}
	if credential := login().FindStringSubmatch(value); credential != nil {
		s.Add(credential[3])
		if decoded, err := base64.StdEncoding.DecodeString(credential[3]); err == nil && strings.EqualFold(credential[2], "basic") {
			_, password, _ := strings.Cut(string(decoded), ":")
			s.Add(password)
		}
	} else if NamesSecret(name) && !Harmless(value) {
		s.Add(value[schemeLength(value):])
	}
}

// pairsIn finds each name and value. In a URL only & ends a value.
func pairsIn(text string) [][]string {
	return append(pair().FindAllStringSubmatch(address().ReplaceAllString(text, " "), -1), parameter().FindAllStringSubmatch(text, -1)...)
}

// FindInArguments is Find for a command line, with "--token VALUE" and "--token=VALUE".
func (s *Set) FindInArguments(arguments []string) {
	flag := ""
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "-") {
			s.Find("", argument)
			flag = argument
			continue
		}
		s.Find(flag, argument)
		flag = ""
	}
}

// Values lists each secret once, the longest first.
func (s *Set) Values() []string {
	return slices.Compact(slices.SortedFunc(slices.Values(s.values), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }))
}
