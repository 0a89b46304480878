package match

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"nodbot/approvals/args"
)

var (
	urlScheme = regexp.MustCompile(`^[A-Za-z*{][A-Za-z0-9+.*?{},-]*://`)
	hostName  = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	// Resolvers read 2130706433 and 0x7f.1 as addresses.
	numericHost = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)
)

func isWebURL(text string) bool {
	return strings.Contains(text, "://") && urlScheme.MatchString(text) && !isFileURL(text)
}

// webAddress is a URL in one spelling, without its user and its fragment.
type webAddress struct {
	scheme, host string
	port         string // empty for the scheme's own
	path, query  string // decoded, but not cleaned; with its "?"
}

// parseAddress is false for what is no URL or host, and for what parsers read differently.
func parseAddress(text string) (webAddress, bool) {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return webAddress{}, false
	}
	if !urlScheme.MatchString(text) {
		if strings.Contains(text, "@") {
			return webAddress{}, false
		}
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil || Words(" file javascript data ").Has(u.Scheme) || strings.Contains(u.User.String(), "%40") {
		return webAddress{}, false
	}
	host, ok := canonicalHost(u.Hostname())
	address := webAddress{scheme: u.Scheme, host: host, path: u.Path}
	if port, err := strconv.Atoi(u.Port()); err == nil && strconv.Itoa(port) != schemePort(u.Scheme) {
		address.port = strconv.Itoa(port)
	}
	if u.RawQuery != "" {
		address.query = "?" + u.RawQuery
	}
	return address, ok
}

// address is parseAddress, once for each text.
func (s *Call) address(text string) (webAddress, bool) {
	address := remembered(&s.seen.addresses, text, func(text string) *webAddress {
		if address, ok := parseAddress(text); ok {
			return &address
		}
		return nil
	})
	if address == nil {
		return webAddress{}, false
	}
	return *address, true
}

func schemePort(scheme string) string {
	switch scheme {
	case "http", "ws":
		return "80"
	case "https", "wss":
		return "443"
	}
	return ""
}

func canonicalHost(host string) (string, bool) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String(), true
	}
	if len(host) > maxNameLength {
		return "", false
	}
	host, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	host = strings.TrimSuffix(host, ".")
	return host, err == nil && hostName.MatchString(host) && !numericHost.MatchString(host)
}

func (w webAddress) cleanPath() string {
	clean := path.Clean("/" + w.path)
	if clean != "/" && strings.HasSuffix(w.path, "/") {
		clean += "/"
	}
	return clean
}

func (w webAddress) String() string {
	text := w.scheme + "://" + strings.TrimSuffix(net.JoinHostPort(w.host, w.port), ":")
	if w.path != "" {
		text += w.cleanPath()
	}
	return text + w.query
}

// splitHostPattern reads "*.example.com", "example.com:8443" or "[::1]:80".
func splitHostPattern(pattern string) (host, port string) {
	host, port, err := net.SplitHostPort(pattern)
	if err != nil {
		host = pattern
		if strings.Contains(pattern, ":") {
			host = strings.Trim(pattern, "[]")
		}
	}
	if canonical, ok := canonicalHost(host); ok {
		return canonical, port
	}
	if ascii, err := idna.ToASCII(strings.ToLower(host)); err == nil {
		host = ascii
	}
	return strings.TrimSuffix(host, "."), port
}

// Host matches URLs on any of the hosts. "*.example.com" names subdomains; a host with no port, every port.
func Host(hosts ...string) (Matcher, error) {
	if len(hosts) == 0 {
		return Matcher{}, errors.New("host takes a host name, such as example.com")
	}
	spelled := args.Value{Kind: args.Array}
	var wanted []webAddress
	for _, pattern := range hosts {
		host, port := splitHostPattern(strings.TrimSpace(pattern))
		_, ipErr := netip.ParseAddr(host)
		if ipErr != nil && !hostName.MatchString(strings.ReplaceAll(host, "*", "x")) || strings.Trim(port, "0123456789") != "" {
			return Matcher{}, fmt.Errorf(`%.80q is not a host; write one such as example.com or "*.example.com", with no scheme or path`, pattern)
		}
		wanted, spelled.Items = append(wanted, webAddress{host: host, port: port}), append(spelled.Items, args.Text(pattern))
	}
	if len(hosts) == 1 {
		spelled = spelled.Items[0]
	}
	return Matcher{key: "host", operand: spelled.JSON(), check: eachText(func(a argument, text string) Truth {
		address, ok := a.address(text)
		if !ok {
			return Maybe
		}
		truth, port := No, cmp.Or(address.port, schemePort(address.scheme))
		for _, want := range wanted {
			if globText(want.host, address.host) {
				truth = max(truth, surely(want.port == "" || want.port == port), perhaps(port == ""))
			}
		}
		return truth
	})}, nil
}

// globURL matches scheme, host, port and path each on its own. The same place by another scheme or port is Maybe.
func (s *Call) globURL(pattern, text string) Truth {
	address, ok := s.address(text)
	if !ok {
		return Maybe
	}
	scheme, rest, _ := strings.Cut(pattern, "://")
	authority, rest, hasPath := strings.Cut(rest, "/")
	if rest = "/" + rest; !hasPath && strings.HasSuffix(authority, "*") {
		rest = "/*"
	}
	if decoded, err := url.PathUnescape(rest); err == nil && !strings.Contains(rest, "?") {
		rest = decoded
	}
	host, port := splitHostPattern(authority)
	if !globText(host, address.host) {
		return No
	}
	// A decoded "?" must not pass for the start of the query, nor "..;" or "%2e%2e" for a name.
	if strings.ContainsAny(address.path, `?\`) || strings.Contains(address.path, "..;") || strings.Contains(foldText(address.path), "%2e") {
		return Maybe
	}
	truth := agreeOn([]string{cmp.Or(address.path, "/"), address.cleanPath()}, func(file string) Truth {
		// The query cannot supply what the path lacks: /run?x=.pdf is no PDF.
		if globText(rest, file+address.query) && (strings.Contains(rest, "?") || globText(rest, file)) {
			return Yes
		}
		bare := strings.TrimSuffix(foldText(file), "/")
		return perhaps(!hasPath || globText(foldText(rest), bare) || globText(foldText(rest), bare+"/") || globText(foldText(rest), foldText(file+address.query)))
	})
	samePort := port == address.port || port != "" && globText(port, cmp.Or(address.port, schemePort(address.scheme))) || authority == "*"
	if !samePort || !globText(strings.ToLower(scheme), address.scheme) {
		return min(truth, Maybe)
	}
	return truth
}

func sameURL(want, text string) Truth {
	a, okA := parseAddress(want)
	b, okB := parseAddress(text)
	if !okA || !okB {
		return Maybe
	}
	a.path, b.path = cmp.Or(a.path, "/"), cmp.Or(b.path, "/")
	return max(surely(a == b), perhaps(a.host == b.host && strings.EqualFold(path.Clean(a.path), path.Clean(b.path))))
}
