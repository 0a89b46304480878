package effects

import (
	"net/url"
	"regexp"
	"strings"
)

var plainHost = regexp.MustCompile(`^[a-z0-9._-]+$|^[0-9a-f:.]+$`)

// metadataHosts hand out a cloud machine's credentials to whoever asks.
var metadataHosts = regexp.MustCompile(`^(169\.254\.|fd00:ec2:|100\.100\.100\.200$|metadata(\.google\.internal|\.goog)?$|instance-data)`)

// numericHost is an address in any spelling; dotted is the only one that every client reads alike.
var (
	numericHost = regexp.MustCompile(`^(0x[0-9a-f]*|[0-9]+)(\.(0x[0-9a-f]*|[0-9]+))*$|^[0:]*:ffff:`)
	dotted      = regexp.MustCompile(`^(0|[1-9][0-9]{0,2})(\.(0|[1-9][0-9]{0,2})){3}$`)
)

// OfURL judges a GET of an address. With no scheme, it is taken to be HTTP.
func OfURL(address string) Part {
	full := address
	if !strings.Contains(address, "://") {
		full = "http://" + address
	}
	u, err := url.Parse(full)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.Contains(address, `\`) {
		return Doubt(BadArgument, address)
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	// curl takes a bare "file:/x", or a host named ftp.x, for another protocol.
	guessed := full != address && (strings.HasSuffix(u.Host, ":") || otherProtocol.MatchString(host))
	if !plainHost.MatchString(host) || guessed || numericHost.MatchString(host) && !dotted.MatchString(host) {
		return Doubt(BadArgument, address)
	}
	part := Part{Effects: Fetch, Action: Get, Targets: []string{address}, Hosts: []string{host}, Shape: "fetch " + host}
	if metadataHosts.MatchString(host) {
		part.Effects, part.Action = Fetch|Secret, Reveal
	}
	return part
}

var otherProtocol = regexp.MustCompile(`^(ftp|dict|ldap|imap|smtp|pop3)\.`)
