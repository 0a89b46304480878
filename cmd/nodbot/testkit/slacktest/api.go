package slacktest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// call is one request to the Web API.
type call struct {
	url.Values
	token  string
	origin string // the server's address, as the client knows it
}

// methods return their result, or an error code. They run under the lock.
var methods = map[string]struct {
	scope string
	serve func(*Server, call) (object, string)
}{
	Connects:                       {"", (*Server).openConnection},
	"auth.test":                    {"", (*Server).authTest},
	Posts:                          {"chat:write", (*Server).postMessage},
	Edits:                          {"chat:write", (*Server).update},
	"chat.postEphemeral":           {"chat:write", (*Server).postEphemeral},
	"chat.getPermalink":            {"", (*Server).permalink},
	"chat.delete":                  {"chat:write", (*Server).deleteMessage},
	"conversations.history":        {"channels:history", (*Server).history},
	"conversations.open":           {"im:write", (*Server).openConversation},
	"conversations.replies":        {"channels:history", (*Server).threadReplies},
	"files.getUploadURLExternal":   {"files:write", (*Server).startUpload},
	"files.completeUploadExternal": {"files:write", (*Server).completeUpload},
	"files.info":                   {"files:read", (*Server).fileInfo},
	"reactions.add":                {"reactions:write", (*Server).addReaction},
	"reactions.remove":             {"reactions:write", (*Server).removeReaction},
	"usergroups.users.list":        {"usergroups:read", (*Server).listUserGroup},
	"users.info":                   {"users:read", (*Server).userInfo},
	"views.open":                   {"", (*Server).openView},
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	c, err := readCall(r)
	if err != nil {
		http.Error(w, "the request is malformed or cut off", http.StatusBadRequest)
		return
	}
	name := r.PathValue("method")
	s.mu.Lock()
	stalled := s.stalled
	s.mu.Unlock()
	if stalled != nil && (name == Posts || name == Edits) {
		select {
		case <-stalled:
		case <-r.Context().Done():
			return
		}
	}
	var result object
	status := http.StatusOK
	s.locked(func() {
		s.calls[name]++
		w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
		var code string
		if f := s.nextFault(name); f.left == 0 {
			result, code = s.dispatch(name, c)
		} else if f.code == "" {
			s.dispatch(name, c)
			status = http.StatusBadGateway
		} else if code = f.code; f.retryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(f.retryAfter.Seconds())))
			status = http.StatusTooManyRequests
		}
		if result == nil {
			result = object{}
		}
		if result["ok"] = code == ""; code != "" {
			result["error"] = code
		}
	})
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(encode(result)) // the client may be dead
}

func readCall(r *http.Request) (call, error) {
	if err := r.ParseForm(); err != nil {
		return call{}, err
	}
	c := call{Values: r.Form, origin: cmp.Or(r.Header.Get("X-Forwarded-Proto"), "http") + "://" + r.Host}
	c.token = cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm.Get("token"))
	body, err := io.ReadAll(r.Body)
	if err != nil || len(body) == 0 {
		return c, err
	}
	var fields map[string]rawJSON
	if err := json.Unmarshal(body, &fields); err != nil {
		return c, err
	}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		c.Set(name, text)
	}
	return c, nil
}

func (s *Server) nextFault(method string) fault {
	faults := s.faults[method]
	if len(faults) == 0 {
		return fault{}
	}
	next := faults[0]
	if faults[0].left--; faults[0].left == 0 {
		s.faults[method] = faults[1:]
	}
	return next
}

func (s *Server) dispatch(name string, c call) (object, string) {
	method, known := methods[name]
	switch {
	case !known:
		s.failf("the bot called %s, which this server does not know", name)
		return nil, "unknown_method"
	case c.token == "":
		return nil, "not_authed"
	case c.token != BotToken && c.token != AppToken:
		return nil, "invalid_auth"
	case (c.token == AppToken) != (name == Connects):
		return nil, "not_allowed_token_type"
	case method.scope != "" && !slices.Contains(s.scopes, method.scope):
		return object{"needed": method.scope, "provided": strings.Join(s.scopes, ",")}, "missing_scope"
	}
	return method.serve(s, c)
}

// channelError says why the bot cannot use a channel, if it cannot.
func (s *Server) channelError(channel string) string {
	if strings.HasPrefix(channel, groupPrefix) || (isDirect(channel) && s.names["U"+channel[1:]] != "") {
		return s.barred[channel]
	}
	return "channel_not_found"
}

// find returns the message that a call names in the given field.
func (s *Server) find(c call, field string) (*message, string) {
	if code := s.channelError(c.Get("channel")); code != "" {
		return nil, code
	}
	m := s.messages[messageKey{c.Get("channel"), c.Get(field)}]
	if m == nil || m.deleted {
		return nil, "message_not_found"
	}
	return m, ""
}

func (s *Server) authTest(c call) (object, string) {
	return object{"url": c.origin + "/", "team": "Test", "team_id": homeTeam, "user": s.names[botUser], "user_id": botUser, "bot_id": botID}, ""
}

func (s *Server) userInfo(c call) (object, string) {
	id := c.Get("user")
	name, known := s.names[id]
	if !known {
		return nil, "user_not_found"
	}
	return object{"user": object{"id": id, "team_id": s.teamOf(id), "name": name, "real_name": name, "profile": object{"display_name": name}}}, ""
}

func (s *Server) listUserGroup(c call) (object, string) {
	users, known := s.userGroups[c.Get("usergroup")]
	if !known {
		return nil, "no_such_subteam"
	}
	return object{"users": users}, ""
}

func (s *Server) openConversation(c call) (object, string) {
	user := c.Get("users")
	if s.names[user] == "" || user[0] != 'U' {
		return nil, "user_not_found"
	}
	return object{"channel": object{"id": directChannel(user)}}, ""
}

func (s *Server) permalink(c call) (object, string) {
	m, code := s.find(c, "message_ts")
	if code != "" {
		return nil, code
	}
	return object{"channel": m.channel, "permalink": c.origin + "/archives/" + m.channel + "/p" + strings.ReplaceAll(m.ts, ".", "")}, ""
}

func (s *Server) threadReplies(c call) (object, string) {
	first, code := s.find(c, "ts")
	if code != "" {
		return nil, strings.Replace(code, "message", "thread", 1)
	}
	limit, _ := strconv.Atoi(c.Get("limit"))
	next, _ := strconv.Atoi(c.Get("cursor"))
	for next >= 0 && next < len(first.replies) && first.replies[next].ts <= c.Get("oldest") {
		next++
	}
	latest := cmp.Or(c.Get("latest"), "~")
	more := func() bool { return next >= 0 && next < len(first.replies) && first.replies[next].ts < latest }
	page := []object{s.recall(c, first)}
	for ; more() && len(page) <= cmp.Or(limit, 1000); next++ {
		if m := first.replies[next]; !m.deleted {
			page = append(page, s.recall(c, m))
		}
	}
	result := object{"messages": page, "has_more": more()}
	if more() {
		result["response_metadata"] = object{"next_cursor": strconv.Itoa(next)}
	}
	return result, ""
}

// history lists the top of a channel, newest first.
func (s *Server) history(c call) (object, string) {
	if code := s.channelError(c.Get("channel")); code != "" {
		return nil, code
	}
	var found []*message
	for _, m := range s.messages {
		if m.channel == c.Get("channel") && m.parent == nil && !m.deleted && m.ts > c.Get("oldest") && m.ts < cmp.Or(c.Get("cursor"), "~") {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b *message) int { return cmp.Compare(b.ts, a.ts) })
	limit, _ := strconv.Atoi(c.Get("limit"))
	result, page := object{"has_more": false}, []object{}
	if limit = cmp.Or(limit, 100); len(found) > limit {
		found = found[:limit]
		result["has_more"], result["response_metadata"] = true, object{"next_cursor": found[limit-1].ts}
	}
	for _, m := range found {
		page = append(page, s.recall(c, m))
	}
	result["messages"] = page
	return result, ""
}

// recall describes a message for a listing, which has the payload of its metadata only on request.
func (s *Server) recall(c call, m *message) object {
	o := s.describe(m)
	if all := c.Get("include_all_metadata"); m.metadata != nil && (all == "1" || all == "true") {
		o["metadata"] = m.metadata
	} else if m.metadata != nil {
		o["metadata"] = object{"event_type": m.metadata["event_type"]}
	}
	return o
}

func (s *Server) addReaction(c call) (object, string) {
	m, code := s.find(c, "timestamp")
	switch {
	case code != "":
		return nil, code
	case slices.Contains(m.reactions, c.Get("name")):
		return nil, "already_reacted"
	}
	m.reactions = append(m.reactions, c.Get("name"))
	return nil, ""
}

func (s *Server) removeReaction(c call) (object, string) {
	m, code := s.find(c, "timestamp")
	if code != "" {
		return nil, code
	}
	i := slices.Index(m.reactions, c.Get("name"))
	if i < 0 {
		return nil, "no_reaction"
	}
	m.reactions = slices.Delete(m.reactions, i, i+1)
	return nil, ""
}
