package slacktest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
)

const (
	maxResponses = 5
	responseLife = 30 * time.Minute
)

type trigger struct {
	user  string
	place chat.Place
	sent  time.Time
	used  bool
}

type responseURL struct {
	*trigger
	onCard bool
	uses   int
}

type dialog struct {
	place                  chat.Place
	id, metadata, callback string
	block, action, text    string
}

// interact queues something that a user did. It is sent once, when the bot can be reached.
func (s *Server) interact(kind string, from *trigger, payload object) *delivery {
	triggerID, responseID := s.newID("trigger-"), s.newID("response-")
	s.triggers[triggerID], payload["trigger_id"] = from, triggerID
	if payload["type"] != "view_submission" {
		s.responses[responseID] = &responseURL{trigger: from, onCard: kind == kindInteractive}
		payload["response_url"] = s.web.URL + "/respond/" + responseID
	}
	d := &delivery{kind: kind, payload: encode(payload), result: make(chan ack, 1), onSend: func() { from.sent = time.Now() }}
	s.enqueue(d)
	return d
}

func (s *Server) actor(user string) object {
	return object{"id": user, "username": s.names[user], "name": s.names[user], "team_id": s.teamOf(user)}
}

// Slash types a slash command, such as "/mcp list", and reports whether the bot
// acknowledged it in time. It first waits for a bot to connect.
func (s *Server) Slash(name, inChat, line string) bool {
	d, _ := s.slash(name, inChat, line)
	return s.outcome(d).ok
}

func (s *Server) slash(name, inChat, line string) (d *delivery, reachable bool) {
	command, text, _ := strings.Cut(line, " ")
	s.locked(func() {
		user := s.register("U", name)
		reachable = s.reachable()
		d = s.interact(kindCommand, &trigger{user: user, place: chat.Place{Chat: inChat}}, object{
			"command": command, "text": typed(text), "user_id": user, "user_name": name, "team_id": s.teamOf(user),
			"channel_id": bare(inChat), "api_app_id": "AAPP", "is_enterprise_install": "false",
		})
	})
	return d, reachable
}

// Tap presses a button, once a bot is connected. It reports false if the bot dies,
// or lets the acknowledgement window pass, before it acknowledges the tap.
func (s *Server) Tap(name string, on chattest.Seen, label string) bool {
	var d *delivery
	s.locked(func() {
		i := slices.IndexFunc(on.Buttons, func(b chat.Button) bool { return strings.HasPrefix(b.Label, label) })
		if i < 0 {
			s.failf("there is no button %q among %v on: %.200q", label, on.Buttons, on.Text)
			return
		}
		user, channel, ts := s.register("U", name), bare(on.Chat), on.Message
		if ts == "" {
			ts = s.newTS()
		}
		container := object{"type": "message", "channel_id": channel, "message_ts": ts, "is_ephemeral": on.OnlyFor != ""}
		if on.Thread != "" {
			container["thread_ts"] = on.Thread
		}
		payload := object{
			"type": "block_actions", "user": s.actor(user), "team": object{"id": homeTeam},
			"channel": object{"id": channel}, "container": container,
			"actions": []object{{
				"type": "button", "block_id": "row", "action_id": "button", "value": on.Buttons[i].Data, "action_ts": s.newTS(),
				"text": object{"type": "plain_text", "text": on.Buttons[i].Label},
			}},
		}
		if m := s.messages[keyOf(on.Ref)]; m != nil {
			payload["message"] = s.describe(m)
		}
		delete(s.dialogs, user) // nobody taps through an open dialog
		d = s.interact(kindInteractive, &trigger{user: user, place: on.Place}, payload)
	})
	return d != nil && s.outcome(d).ok
}

// Fill waits for the user's dialog, submits it, and returns the text that was in it.
// If the bot keeps it open, its error appears on the Board, and Fill can be called again.
func (s *Server) Fill(name, text string) (initial string) {
	user := bare(s.User(name))
	var open *dialog
	if !s.expect("a dialog for "+name, func() bool { open = s.dialogs[user]; return open != nil }) {
		return ""
	}
	var d *delivery
	s.locked(func() {
		initial, open.text = open.text, text
		d = s.interact(kindInteractive, &trigger{user: user, place: open.place}, object{
			"type": "view_submission", "user": s.actor(user), "team": object{"id": homeTeam},
			"view": object{
				"id": open.id, "type": "modal", "private_metadata": open.metadata, "callback_id": open.callback,
				"state": object{"values": object{open.block: object{open.action: object{"type": "plain_text_input", "value": text}}}},
			},
		})
	})
	result := s.outcome(d)
	reply := as[struct {
		Action string            `json:"response_action"`
		Errors map[string]string `json:"errors"`
	}](result.payload)
	s.locked(func() {
		switch {
		case !result.ok: // the dialog stays, to be tried again
		case reply.Action != "errors":
			if s.dialogs[user] == open {
				delete(s.dialogs, user)
			}
		case reply.Errors[open.block] == "":
			s.failf("a dialog's errors name none of its inputs: %v", reply.Errors)
		default:
			s.board.Show(chattest.Seen{Ref: chat.Ref{Place: open.place}, OnlyFor: qualified(user), Text: reply.Errors[open.block]})
		}
	})
	return initial
}

// HasDialog reports whether a dialog is open for the user.
func (s *Server) HasDialog(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dialogs[s.register("U", name)] != nil
}

func (s *Server) openView(c call) (object, string) {
	from := s.triggers[c.Get("trigger_id")]
	switch {
	case from == nil:
		return nil, "invalid_trigger_id"
	case from.used:
		return nil, "exchanged_trigger_id"
	case time.Since(from.sent) > s.ackWindow:
		return nil, "expired_trigger_id"
	}
	view := as[struct {
		Type          string
		Title, Submit node
		Close         *node
		Blocks        []node
		Metadata      string `json:"private_metadata"`
		Callback      string `json:"callback_id"`
	}](rawJSON(c.Get("view")))
	r := &reader{s: s}
	r.require(view.Type == "modal" && len(view.Metadata) <= 3000 && len(view.Blocks) <= 100)
	r.plain(view.Title, 24)
	r.plain(view.Submit, 24)
	if view.Close != nil {
		r.plain(*view.Close, 24)
	}
	open := &dialog{place: from.place, id: s.newID("V"), metadata: view.Metadata, callback: view.Callback}
	for _, block := range view.Blocks {
		if block.Type != "input" || block.Label == nil || block.Element == nil {
			r.block(block)
			continue
		}
		r.plain(*block.Label, 2000)
		r.require(block.Element.Type == "plain_text_input" && utf8.RuneCountInString(block.Element.Initial) <= 3000)
		open.block, open.action, open.text = block.BlockID, block.Element.ActionID, block.Element.Initial
	}
	if r.invalid {
		return nil, "invalid_arguments"
	}
	from.used, s.dialogs[from.user] = true, open
	return object{"view": object{"id": open.id}}, ""
}

func (s *Server) serveResponse(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Text    string  `json:"text"`
		Blocks  rawJSON `json:"blocks"`
		Type    string  `json:"response_type"`
		Thread  string  `json:"thread_ts"`
		Replace *bool   `json:"replace_original"`
		Delete  bool    `json:"delete_original"`
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || json.NewDecoder(r.Body).Decode(&body) != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	var code string
	s.locked(func() {
		to := s.responses[r.PathValue("id")]
		switch {
		case to == nil || time.Since(to.sent) > responseLife:
			code = "expired_url"
			return
		case to.uses >= maxResponses:
			code = "used_url"
			return
		case to.onCard && (body.Replace == nil || *body.Replace || body.Delete):
			s.failf("an answer to a tap without replace_original=false overwrites the card: %.200q", body.Text)
		case body.Type == "in_channel":
			s.failf("an answer is shown to the whole channel: %.200q", body.Text)
		}
		to.uses++
		var seen chattest.Seen
		if seen, code = s.read(body.Text, string(body.Blocks)); code == "" {
			s.whisper(bare(to.place.Chat), body.Thread, to.user, seen)
		}
	})
	if code != "" {
		http.Error(w, code, http.StatusNotFound)
		return
	}
	_, _ = w.Write([]byte("ok")) // the client may be dead
}
