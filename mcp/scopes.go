package mcp

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const maxMetadataSize = 1 << 20

var (
	challengeScope    = regexp.MustCompile(`(?i)\bscope=(?:"([^"]*)"|([^\s,"]+))`)
	challengeMetadata = regexp.MustCompile(`(?i)\bresource_metadata="?([^\s,"]+)`)
)

// scopesFor takes the config's scopes, else those of the server's challenge, else all that the server says it has.
func scopesFor(ctx context.Context, server Server, challenges []string) []string {
	if server.OAuth != nil && len(server.OAuth.Scopes) > 0 {
		return server.OAuth.Scopes
	}
	challenge := strings.Join(challenges, ", ")
	if match := challengeScope.FindStringSubmatch(challenge); match != nil && match[1]+match[2] != "" {
		return strings.Fields(match[1] + match[2])
	}
	ctx, cancel := context.WithTimeout(ctx, server.ConnectTimeout)
	defer cancel()
	for _, address := range metadataAddresses(server, challenge) {
		if scopes, found := supportedScopes(ctx, address); found {
			return scopes
		}
	}
	return nil
}

// metadataAddresses are where RFC 9728 has a server describe itself. All are at its own origin.
func metadataAddresses(server Server, challenge string) []string {
	own, err := httpAddress(server.URL)
	if err != nil {
		return nil
	}
	if match := challengeMetadata.FindStringSubmatch(challenge); match != nil {
		if named, err := url.Parse(match[1]); err == nil && named.Scheme == own.Scheme && strings.EqualFold(named.Host, own.Host) {
			return []string{match[1]}
		}
	}
	wellKnown := own.Scheme + "://" + own.Host + "/.well-known/oauth-protected-resource"
	return []string{wellKnown + strings.TrimSuffix(own.EscapedPath(), "/"), wellKnown}
}

// supportedScopes reads them itself, because the library reads the same document and drops them.
func supportedScopes(ctx context.Context, address string) (scopes []string, found bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, false
	}
	request.Header.Set("Accept", "application/json")
	response, err := http.DefaultTransport.RoundTrip(request) // follows no redirect
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	var metadata struct {
		Scopes []string `json:"scopes_supported"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxMetadataSize)).Decode(&metadata)
	return metadata.Scopes, err == nil && response.StatusCode == http.StatusOK
}
