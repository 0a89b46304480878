package console

import (
	"net/http"

	"nodbot/approvals/calls"
	"nodbot/approvals/people"
	"nodbot/store"
)

type person struct {
	Name string `json:"name"`
	Role string `json:"role"`
}

type linkBody struct {
	Link string `json:"link"`
}

// cookie holds a sign-in's token, or for "" removes it.
func (c *Console) cookie(token string) *http.Cookie {
	cookie := &http.Cookie{Name: "nodbot-console", Value: token, MaxAge: int(people.SignInTime.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode}
	if token == "" {
		cookie.MaxAge = -1
	}
	if home, err := c.home(); err == nil {
		if cookie.Path, cookie.Secure = home.Path, home.Scheme == "https"; cookie.Secure {
			cookie.Name = "__Secure-" + cookie.Name
		}
	}
	return cookie
}

// showLink lets a person see whom a link would make them, before they use it.
func (c *Console) showLink(r request) (any, error) {
	var body linkBody
	if err := r.read(&body); err != nil {
		return nil, err
	}
	var by calls.Caller
	var refusal error
	err := c.opts.Store.View(r.Context(), func(tx *store.Tx) error {
		by, refusal = c.opts.Gate.People.LinkFor(tx, body.Link)
		return nil
	})
	if err == nil && refusal != nil {
		err = problem{http.StatusGone, refusal.Error()}
	}
	return person{by.Name, by.Role}, err
}

func (c *Console) signIn(r request) (any, error) {
	var body linkBody
	if err := r.read(&body); err != nil {
		return nil, err
	}
	var token string
	err := c.opts.Store.Update(r.Context(), func(tx *store.Tx) (refusal error) {
		if token, refusal = c.opts.Gate.People.SignIn(tx, body.Link); refusal != nil {
			return problem{http.StatusGone, refusal.Error()}
		}
		if old, err := r.Cookie(c.cookie("").Name); err == nil {
			c.opts.Gate.People.SignOut(tx, old.Value)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	http.SetCookie(r.w, c.cookie(token))
	return outcome{}, nil
}

func (c *Console) signOut(r request) (any, error) {
	err := c.opts.Store.Update(r.Context(), func(tx *store.Tx) error {
		c.opts.Gate.People.SignOut(tx, r.token)
		return nil
	})
	if err != nil {
		return nil, err
	}
	http.SetCookie(r.w, c.cookie(""))
	return outcome{}, nil
}
