package mcptest

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Authority is an OAuth server whose refresh tokens work once.
type Authority struct {
	mu               sync.Mutex
	challenge        string
	issued           int
	expired, revoked bool
	terse            bool
}

// RequireLogin intercepts every request that lacks the latest token of the Authority, which lives at the same address.
func (s *Server) RequireLogin() *Authority {
	a := &Authority{}
	s.Intercept(a.intercept)
	return a
}

// LeaveScopeOut has the challenge name no scope, so that only the resource's metadata does.
func (a *Authority) LeaveScopeOut() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.terse = true
}

// Expire ends the access token.
func (a *Authority) Expire() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.expired = true
}

// Revoke ends the refresh token too.
func (a *Authority) Revoke() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.expired, a.revoked = true, true
}

// Issued counts the access tokens so far.
func (a *Authority) Issued() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.issued
}

func (a *Authority) intercept(w http.ResponseWriter, r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	base := "http://" + r.Host
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/resource":
		fmt.Fprintf(w, `{"resource":"%[1]s/mcp","authorization_servers":["%[1]s"],"scopes_supported":["tools","admin"]}`, base)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":"%[1]s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/register","response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, base)
	case "/register":
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"client"}`)
	case "/authorize":
		if !slices.Contains(strings.Fields(r.FormValue("scope")), "tools") {
			http.Error(w, `{"error":"invalid_scope"}`, http.StatusBadRequest)
			break
		}
		a.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	case "/token":
		sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		valid := base64.RawURLEncoding.EncodeToString(sum[:]) == a.challenge || r.FormValue("refresh_token") == fmt.Sprint("refresh-", a.issued)
		if !valid || a.revoked || r.FormValue("client_id") != "client" || r.FormValue("resource") != base+"/mcp" {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			break
		}
		a.issued, a.expired = a.issued+1, false
		fmt.Fprintf(w, `{"access_token":"access-%[1]d","refresh_token":"refresh-%[1]d","token_type":"bearer","expires_in":3600}`, a.issued)
	default:
		if !a.expired && r.Header.Get("Authorization") == fmt.Sprint("Bearer access-", a.issued) {
			return false
		}
		challenge := `Bearer resource_metadata="` + base + `/resource"`
		if !a.terse {
			challenge += `, scope="tools"`
		}
		w.Header().Set("WWW-Authenticate", challenge)
		w.WriteHeader(http.StatusUnauthorized)
	}
	return true
}
