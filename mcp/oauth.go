package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"nodbot/store"
	"nodbot/store/waits"
)

// Logins is where the store keeps OAuth tokens.
const Logins store.Secrets = "mcp/login/"

const logins = store.SecretTable[login](Logins)

// login is what `nodbot login` got for a server.
type login struct {
	Identity     string          `json:"identity"` // its tokens go nowhere else
	Challenges   []string        `json:"challenges,omitempty"`
	ClientID     string          `json:"client_id"`
	ClientSecret string          `json:"client_secret,omitempty"`
	AuthMethod   string          `json:"auth_method,omitempty"`
	Token        transport.Token `json:"token"`
	// RefreshingUntil is a lease. A refresh token may work only once, and its reuse may revoke the login.
	RefreshingUntil time.Time `json:"refreshing_until,omitzero"`
}

// handler speaks OAuth for the login. New tokens go to the store that it returns.
func (l login) handler(server Server, redirect string, scopes []string) (*transport.OAuthHandler, transport.TokenStore, error) {
	address, err := httpAddress(server.URL)
	if err != nil {
		return nil, nil, err
	}
	address.User, address.RawQuery, address.Fragment = nil, "", ""
	config := transport.OAuthConfig{
		ClientID: l.ClientID, ClientSecret: l.ClientSecret, CredentialsIssuer: l.Token.Issuer, TokenEndpointAuthMethod: l.AuthMethod,
		RedirectURI: redirect, Scopes: scopes, PKCEEnabled: true, TokenStore: transport.NewMemoryTokenStore(),
	}
	if own := server.OAuth; own != nil && own.ClientID != "" {
		config.ClientID, config.ClientSecret = own.ClientID, own.ClientSecret
	}
	handler := transport.NewOAuthHandler(config)
	handler.SetBaseURL(address.String())
	handler.HandleUnauthorizedResponse(&http.Response{Header: http.Header{"Www-Authenticate": l.Challenges}})
	return handler, config.TokenStore, nil
}

func httpAddress(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("url is not valid")
	}
	if scheme, ok := map[string]string{"ws": "http", "wss": "https"}[u.Scheme]; ok {
		u.Scheme = scheme
	}
	return u, nil
}

func (c *credentials) storedLogin(tx *store.Tx) (login, bool) {
	l, _ := logins.Get(tx, c.member.server.Name)
	return l, l.Identity == c.member.identity
}

func (c *credentials) useLogin(l login) bool {
	c.member.secrets.add(l.Token.RefreshToken, l.ClientSecret)
	c.mu.Lock()
	c.loggedIn = true
	c.mu.Unlock()
	return c.use(l.Token.AccessToken)
}

// loadLogin uses the stored token, if there is one, and reports whether it is new.
func (c *credentials) loadLogin(ctx context.Context) bool {
	s := c.member.pool.options.Store
	if s == nil || len(c.member.server.OnAuthError) > 0 {
		return false
	}
	var l login
	var found bool
	err := s.View(ctx, func(tx *store.Tx) error {
		l, found = c.storedLogin(tx)
		return nil
	})
	return err == nil && found && c.useLogin(l)
}

var errNoLogin = errors.New("there is no way to get a new token")

// refreshLogin replaces a refused token, with the one that another replica got if there is one.
func (c *credentials) refreshLogin(refused string) error {
	pool := c.member.pool
	if pool.options.Store == nil {
		return errNoLogin
	}
	ctx, cancel := context.WithTimeout(pool.life, 2*renewLimit)
	defer cancel()
	for {
		var l login
		var ours, renewed bool
		err := pool.options.Store.Update(ctx, func(tx *store.Tx) error {
			var found bool
			l, found = c.storedLogin(tx)
			renewed = l.Token.AccessToken != refused && !l.Token.IsExpired()
			ours = !renewed && !tx.Now().Before(l.RefreshingUntil)
			switch {
			case !found:
				return errNoLogin
			case ours && l.Token.RefreshToken == "":
				return errors.New("its login has expired")
			case ours:
				l.RefreshingUntil = tx.Now().Add(renewLimit)
				logins.Put(tx, c.member.server.Name, l)
			}
			return nil
		})
		switch {
		case err != nil:
			return err
		case renewed:
			c.useLogin(l)
			return nil
		case ours:
			return c.spendRefreshToken(l)
		}
		if !waits.Sleep(ctx, 100*time.Millisecond) {
			return errors.New("another replica did not finish renewing its login")
		}
	}
}

// spendRefreshToken runs under the lease, and is not cut short by a stop, which would lose the new token.
func (c *credentials) spendRefreshToken(old login) error {
	m := c.member
	ctx, cancel := context.WithTimeout(context.Background(), renewLimit-2*storeLimit)
	defer cancel()
	m.secrets.add(old.Token.RefreshToken, old.ClientSecret)
	token, refreshErr := old.refresh(ctx, m.server)
	renewed := old
	renewed.RefreshingUntil = time.Time{}
	if refreshErr == nil {
		renewed.Token = *token
		c.useLogin(renewed)
	}

	ctx, cancel = context.WithTimeout(context.Background(), storeLimit)
	defer cancel()
	err := m.pool.options.Store.Update(ctx, func(tx *store.Tx) error {
		// Somebody may have logged in afresh meanwhile.
		if now, found := c.storedLogin(tx); found && now.Token.AccessToken == old.Token.AccessToken {
			logins.Put(tx, m.server.Name, renewed)
			tx.Notify(storeTopic)
		}
		return nil
	})
	if err != nil {
		m.log.Warn("cannot store the renewed login", "error", err)
	}
	if refreshErr != nil {
		return fmt.Errorf("its login could not be renewed (%w)", refreshErr)
	}
	return nil
}

func (l login) refresh(ctx context.Context, server Server) (*transport.Token, error) {
	handler, tokens, err := l.handler(server, "", nil)
	if err != nil {
		return nil, err
	}
	if err := tokens.SaveToken(ctx, &l.Token); err != nil {
		return nil, err
	}
	return handler.RefreshToken(ctx, l.Token.RefreshToken)
}
