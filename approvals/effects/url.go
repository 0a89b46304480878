package effects

import (
	"net/url"
	"regexp"
	"strings"
)

var plainHost = regexp.MustCompile(`^[a-z0-9._-]+$|^[0-9a-f:.]+$`)

// metadataHosts hand out a cloud machine's credentials to whoever asks.
var metadataHosts = regexp.MustCompile(`^(169\.254\.|fd00:ec2:|100\.100\.100\.200$|metadata(\.google\.internal|\.goog)?$|instance-data)`)

// credentialPaths are where common servers print their environment, memory or secrets.
var credentialPaths = regexp.MustCompile(`(?i)/actuator/(env|configprops|heapdump)(/|$)|/api/v1/(namespaces/[^/]+/)?secrets(/|$)|^/v1/(secrets?|kv)/` +
	`|^(/v[0-9.]+)?/containers/[^/]+/json$|/(\.env(\.(local|prod|production))?|\.git/config|\.aws/credentials|id_rsa|[^/]*\.tfstate)$`)

var environmentPage = regexp.MustCompile(`(?i)/(env|heapdump|phpinfo(\.php)?)/?$`)

const actingVerbs = `(delete|destroy|remove|drop|purge|flush|clear|reset|truncate|shutdown|restart|reload|stop|kill|quitquitquit|undeploy|unload)`

// actingRequest is a GET whose own words say that it acts, as many an admin page's does.
var actingRequest = regexp.MustCompile(`(?i)/` + actingVerbs + `([_-]?(all|cache))?(\.php)?(/[0-9]*)?($|\?)|[?&](action|cmd|command|op)=` + actingVerbs + `|/job/.*/build(WithParameters)?($|\?)`)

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
	// On a public site, a page named delete or env is most likely a manual's.
	service := u.Port() != "" || !strings.Contains(host, ".") || dotted.MatchString(host)
	part := Part{Effects: Fetch, Action: Get, Targets: []string{address}, Hosts: []string{host}, Shape: "fetch " + host}
	if metadataHosts.MatchString(host) || credentialPaths.MatchString(u.Path) || service && environmentPage.MatchString(u.Path) {
		part.Effects, part.Action = Fetch|Secret, Reveal
		return part
	}
	// Some frameworks take _method for the request's method.
	if u.Query().Has("_method") || service && actingRequest.MatchString(u.RequestURI()) {
		return Part{Effects: Change, Action: Send, Targets: []string{address}}
	}
	return part
}

var otherProtocol = regexp.MustCompile(`^(ftp|dict|ldap|imap|smtp|pop3)\.`)
