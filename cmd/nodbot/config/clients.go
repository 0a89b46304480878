package config

import (
	"strings"

	"nodbot/approvals/policy"
)

const (
	minTokenLength = 16
	tokenFix       = "make one with `openssl rand -hex 24`"
)

func (l *loader) clientKeys(name string, c *policy.Client) table {
	return table{
		{"token", value{textsShape, func(n *node) { l.readTokens(name, n) }}, "At least 16 characters. To rotate it, list the old and the new for a while."},
		{"role", asRole(&c.Role), "The role that its calls have."},
		{"chat", asText(&c.Chat, (*node).listedChat), "Where its cards go."},
		{"rate", asLimit(&c.Rate, policy.DefaultClientRate), "How often it may ask."},
	}
}

func (l *loader) readClients(n *node) {
	for _, e := range n.named() {
		var client policy.Client
		f := l.clientKeys(e.key, &client).read(e.value)
		if f["chat"].absent() {
			if client.Chat = l.Policy.ApprovalChat; client.Chat == "" {
				e.value.warn("this client's cards have no chat to go to; list one under chats")
			}
		}
		for _, server := range l.Servers {
			if strings.EqualFold(server.Name, e.key) {
				l.failAt(e.line, "the client %s is named like a server, so rules could not tell their tools apart; rename one", e.key)
			}
		}
		if len(l.ClientTokens[e.key]) == 0 {
			l.failAt(e.line, "the client %s has no token; %s", e.key, tokenFix)
		}
		l.Policy.Clients[e.key] = client
	}
	if len(l.Policy.Clients) > 0 && l.Env.HTTPAddr == "" {
		n.warn("they have no port to connect to; set NODBOT_HTTP_ADDR, such as 127.0.0.1:8080")
	}
}

func (l *loader) readTokens(client string, tokens *node) {
	for _, n := range tokens.list() {
		token := n.word()
		switch holder, taken := l.tokenHolders[token]; {
		case token == "":
		case len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
			n.fail("a token needs at least %d ASCII characters and no spaces; %s", minTokenLength, tokenFix)
		case holder == client:
			continue
		case taken:
			n.fail("the client %s has the same one, so the two could not be told apart; %s", holder, tokenFix)
		}
		l.secrets.Add(token)
		l.tokenHolders[token], l.ClientTokens[client] = client, append(l.ClientTokens[client], token)
	}
}
