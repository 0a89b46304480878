package approvals

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// How long a link to the console works, and how long the sign-in that it gives lasts.
const (
	linkTime   = 5 * time.Minute
	SignInTime = 12 * time.Hour
)

// pass is what a link or a sign-in stands for. It holds no role: that is the config's to say, each time.
type pass struct {
	Name    string `json:"name"`
	Account string `json:"account"`
	// Home is the chat where the link was asked for, and so one that the person is known to be in.
	Home  Session   `json:"home"`
	Until time.Time `json:"until"`
}

// Both tables are by the hash of a token, and their shelves by when it ends.
const (
	links       store.Table[pass] = "link/"
	signIns     store.Table[pass] = "signin/"
	linkShelf   work.Shelf        = "links"
	signInShelf work.Shelf        = "signin"
)

func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func issue(tx *store.Tx, table store.Table[pass], shelf work.Shelf, p pass, life time.Duration) (token string) {
	token, p.Until = rand.Text(), tx.Now().Add(life)
	table.Put(tx, hashToken(token), p)
	shelf.Put(tx, hashToken(token), p.Until)
	return token
}

// holder is whom a pass stands for, if it is live and the config still lists them and their chat.
func (g *Gate) holder(tx *store.Tx, held pass) (Caller, bool) {
	p := g.Policy()
	actor := p.Identify(held.Account, "")
	if !tx.Now().Before(held.Until) || actor.Name != held.Name || !g.Has(actor, UseCommands) ||
		(!held.Home.Direct && !slices.Contains(p.Chats, held.Home.Chat)) {
		return Caller{}, false
	}
	return Caller{Actor: actor, Session: held.Home, Console: true}, true
}

// IssueLink returns a token that signs the caller in to the console, once.
func (g *Gate) IssueLink(tx *store.Tx, by Caller) (string, error) {
	p := pass{Name: by.Name, Account: by.ID, Home: Session{Chat: by.Session.Chat, Direct: by.Session.Direct}, Until: tx.Now().Add(linkTime)}
	if _, isPerson := g.holder(tx, p); !isPerson {
		return "", g.Refuse(tx, by, Call{}, "Only a listed person can sign in to the console, by typing /mcp console themselves.")
	}
	return issue(tx, links, linkShelf, p, linkTime), nil
}

// LinkFor says whom a link would sign in, and does not use it up.
func (g *Gate) LinkFor(tx *store.Tx, link string) (Caller, error) {
	p, _ := links.Get(tx, hashToken(link))
	by, live := g.holder(tx, p)
	if !live {
		return Caller{}, refusal("This link has been used, or has expired. Type /mcp console in the chat for a new one.")
	}
	return by, nil
}

// SignIn uses a link up, and returns the token of a sign-in.
func (g *Gate) SignIn(tx *store.Tx, link string) (string, error) {
	by, err := g.LinkFor(tx, link)
	if err != nil {
		return "", err
	}
	p, _ := links.Get(tx, hashToken(link))
	links.Delete(tx, hashToken(link))
	g.record(tx, by, audit.SignedIn, "", "to the console, as "+by.Role+", for "+policy.SpellDuration(SignInTime))
	return issue(tx, signIns, signInShelf, p, SignInTime), nil
}

// SignedIn returns the person behind a sign-in, with the role that they have now.
func (g *Gate) SignedIn(tx *store.Tx, token string) (Caller, bool) {
	p, _ := signIns.Get(tx, hashToken(token))
	return g.holder(tx, p)
}

// SignOut ends a sign-in, on every replica.
func (g *Gate) SignOut(tx *store.Tx, token string) {
	if _, found := signIns.Get(tx, hashToken(token)); found {
		signIns.Delete(tx, hashToken(token))
	}
}

func (g *Gate) forgetPasses(ctx context.Context) error {
	return errors.Join(linkShelf.Sweep(ctx, g.store, 0, links.Delete), signInShelf.Sweep(ctx, g.store, 0, signIns.Delete))
}
