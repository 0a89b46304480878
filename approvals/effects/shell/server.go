package shell

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

var (
	localName   = regexp.MustCompile(`(?i)^[a-z_][\w-]*$|^[\w.-]+\.(internal|local|localhost|svc)$|^/[\w./-]+$`)
	plainOption = regexp.MustCompile(`^(sslmode=[a-z-]+)?$`)
)

// nearbyServer reports whether a database client's host, database name or URL stays on a private network.
// A client hands its saved password to whatever server it is pointed at.
func nearbyServer(text string) bool {
	if strings.Contains(text, "://") {
		u, err := url.Parse(text)
		// Clients differ over which @ ends the password, and a comma or an option can name a second host.
		if err != nil || strings.Count(text, "@") > 1 || strings.ContainsAny(text, ",#") || !plainOption.MatchString(u.RawQuery) {
			return false
		}
		if text = u.Hostname(); text == "" {
			return true
		}
	}
	if address, err := netip.ParseAddr(text); err == nil {
		return address.IsLoopback() || address.IsPrivate()
	}
	return localName.MatchString(text)
}
