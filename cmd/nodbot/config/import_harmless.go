package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/redact"
)

// What an import leaves in the config. Any other value moves to .env, since a secret need not look like one.

var (
	harmlessName = regexp.MustCompile(`(?i)^(?:accept|content-type|user-agent|path|home|lang|lc_all|tz|node_env|network)$|` +
		`(?:^|[_-])(?:port|timeout|level|region|transport|mode|format|version|locale|timezone|limit|page|toolsets?|host|dir|directory|root|browser|ms|seconds|retries)$`)
	// launcherFlag is one of npx, uvx, python or docker, after which comes a name and no secret.
	launcherFlag = regexp.MustCompile(`^(?:-[yimevtqw]|-it|--(?:yes|rm|init|from|with|package|python|name|env|volume|mount|quiet|pull))$`)
	// bareFlag holds no value, as -pPASSWORD does.
	bareFlag = regexp.MustCompile(`^(?:--[\w.-]*|-\w{0,4})=?$`)
	// harmlessWord is a value that says nothing of its owner, or the scheme before a credential.
	harmlessWord = regexp.MustCompile(`(?i)^[\s:;,=/]*(?:\d{1,3}|\.\.?|~|yes|no|on|off|stdio|sse|http|debug|info|warn|error|production|development|utf-?8|bearer|basic|token|bot)?[\s:;,=/]*$`)
	// mayHoldLogin is more than a host and port, or a list of folders.
	mayHoldLogin = regexp.MustCompile(`[?#@]|^\w+:\d*[^\d/\\,]`)
	bareAddress  = regexp.MustCompile(`^\w+://[\w.-]+(?::\d+)?(?:/(?:api|v\d+|mcp|sse))*/?$`)
	packageName  = regexp.MustCompile(`^@[\w.-]+/|^[\w./:@-]*(?:mcp|server)[\w./:@=-]*$|^[\w./-]+\.(?:[cm]?js|ts|py|jar|sh|json|ya?ml|toml|db)$`)
	plainWords   = regexp.MustCompile(`^(?:(?:[a-z]{1,15}|v?\d{1,5}|[a-z]\d[a-z]?|python3)(?:[-_./:@=, ]+|$))*$|^[A-Z]+(?:_[A-Z]+)+$`)
	namedValue   = regexp.MustCompile(`(?s)^(-{0,2}[A-Za-z][\w.-]*)(?:=|: ?)(.+)$`)
	addressPart  = regexp.MustCompile(`([/?&#;])(?:([\w.-]+)=)?([^/?&#;]*)`)
)

// maxAddress is the longest URL that is taken apart.
const maxAddress = 4 << 10

// doubt is a part of a value that is not known to be harmless, with the name that it stands under.
type doubt struct{ name, text string }

// knownHarmless judges a value, or what lies between the variables in one.
func knownHarmless(name, text string) bool {
	number := strings.Trim(text, "0123456789") == "" // which may be a PIN
	return harmlessWord.MatchString(text) || redact.Harmless(text) && !number || bareAddress.MatchString(text) ||
		harmlessName.MatchString(strings.TrimLeft(name, "-")) && !mayHoldLogin.MatchString(text)
}

// doubtsIn lists those parts of a value that has its variables set aside.
func doubtsIn(name, text string, kind valueKind) (doubts []doubt) {
	switch m := namedValue.FindStringSubmatch(text); {
	case kind != settingValue && strings.Contains(text, "://") && len(text) <= maxAddress && !strings.Contains(text, " "):
		return doubtsInAddress(text)
	case kind == plainValue && !strings.Contains(text, "://") || kind == folderValue:
		return nil
	case kind == argumentValue && (packageName.MatchString(text) && (m == nil || text[len(m[1])] == ':' || strings.Contains(text, "==")) || bareFlag.MatchString(text)):
		return nil
	case kind == argumentValue && m != nil && (text[len(m[1])] == '=' && name != "--mount" || name == "-H" || name == "--header"):
		name, text = m[1], m[2]
	case kind == argumentValue && (name == "" || launcherFlag.MatchString(name)):
		if plainWords.MatchString(text) || name == "--mount" || name == "-v" || name == "-e" && text == strings.ToUpper(text) {
			return nil
		}
	}
	for piece := range strings.SplitSeq(text, aside) {
		restOfPath := piece != text && strings.HasPrefix(piece, "/")
		if piece = strings.TrimSpace(piece); !knownHarmless(name, piece) && !restOfPath {
			doubts = append(doubts, doubt{name, piece})
		}
	}
	return doubts
}

// doubtsInAddress leaves a URL its host and the plain words of its path, so that the config shows where it leads.
func doubtsInAddress(text string) (doubts []doubt) {
	_, rest, _ := strings.Cut(text, "://")
	host := rest[:strings.IndexAny(rest+"/", "/?#")]
	if login, _, found := strings.Cut(host, "@"); found && !strings.Contains(login, ":") && login != "git" {
		doubts = append(doubts, doubt{"user", login})
	}
	for _, m := range addressPart.FindAllStringSubmatch(rest[len(host):], -1) {
		if plainStep := m[1] == "/" && m[2] == "" && plainWords.MatchString(m[3]); !plainStep && !knownHarmless(m[2], m[3]) {
			doubts = append(doubts, doubt{cmp.Or(m[2], "url"), m[3]})
		}
	}
	return slices.DeleteFunc(doubts, func(d doubt) bool { return strings.Contains(d.text, aside) })
}
