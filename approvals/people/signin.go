package people

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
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
	Home  calls.Session `json:"home"`
	Since time.Time     `json:"since,omitzero"`
	Until time.Time     `json:"until"`
}

// Both tables are by the hash of a token, and their indexes by when it ends.
const (
	links        store.Table[pass] = "link/"
	signIns      store.Table[pass] = "signin/"
	linkExpiry   work.ExpiryIndex  = "links"
	signInExpiry work.ExpiryIndex  = "signin"
)

func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func issue(tx *store.Tx, table store.Table[pass], expiry work.ExpiryIndex, p pass, life time.Duration) (token string) {
	token, p.Since, p.Until = rand.Text(), tx.Now(), tx.Now().Add(life)
	table.Put(tx, hashToken(token), p)
	expiry.Put(tx, hashToken(token), p.Until)
	return token
}

// holder is whom a pass stands for, if it is live and the config still lists them and their chat.
func (r *Roster) holder(tx *store.Tx, held pass) (calls.Caller, bool) {
	p := r.Policy()
	actor := p.Identify(held.Account, "")
	if !tx.Now().Before(held.Until) || actor.Name != held.Name || !p.KeptRank(actor.Name, UseCommands.Rank, held.Since) ||
		(!held.Home.Direct && !slices.Contains(p.Chats, held.Home.Chat)) {
		return calls.Caller{}, false
	}
	return calls.Caller{Actor: actor, Session: held.Home, Console: true}, true
}

// IssueLink returns a token that signs the caller in to the console, once.
func (r *Roster) IssueLink(tx *store.Tx, by calls.Caller) (string, error) {
	p := pass{Name: by.Name, Account: by.ID, Home: calls.Session{Chat: by.Session.Chat, Direct: by.Session.Direct}, Until: tx.Now().Add(linkTime)}
	if _, isPerson := r.holder(tx, p); !isPerson {
		return "", r.Refuse(tx, by, calls.Call{}, msg.OnlyListedSignIn)
	}
	return issue(tx, links, linkExpiry, p, linkTime), nil
}

// LinkFor says whom a link would sign in, and does not use it up.
func (r *Roster) LinkFor(tx *store.Tx, link string) (calls.Caller, error) {
	p, _ := links.Get(tx, hashToken(link))
	by, live := r.holder(tx, p)
	if !live {
		return calls.Caller{}, msg.LinkUsed
	}
	return by, nil
}

// SignIn uses a link up, and returns the token of a sign-in.
func (r *Roster) SignIn(tx *store.Tx, link string) (string, error) {
	by, err := r.LinkFor(tx, link)
	if err != nil {
		return "", err
	}
	p, _ := links.Get(tx, hashToken(link))
	links.Delete(tx, hashToken(link))
	r.Record(tx, by, audit.SignedIn, "", msg.SignedInAs.With(by.Role, SignInTime))
	return issue(tx, signIns, signInExpiry, p, SignInTime), nil
}

// SignedIn returns the person behind a sign-in, with the role that they have now.
func (r *Roster) SignedIn(tx *store.Tx, token string) (calls.Caller, bool) {
	p, _ := signIns.Get(tx, hashToken(token))
	return r.holder(tx, p)
}

// SignOut ends a sign-in, on every replica.
func (r *Roster) SignOut(tx *store.Tx, token string) {
	if _, found := signIns.Get(tx, hashToken(token)); found {
		signIns.Delete(tx, hashToken(token))
	}
}

// Forget removes the links and sign-ins that have ended.
func Forget(ctx context.Context, s *store.Store) error {
	return errors.Join(linkExpiry.Sweep(ctx, s, 0, links.Delete), signInExpiry.Sweep(ctx, s, 0, signIns.Delete))
}

// IsSignIn reports whether a raw key is a link's, a sign-in's or a pairing code's.
func IsSignIn(key string) bool { return links.Holds(key) || signIns.Holds(key) || pairings.Holds(key) }
