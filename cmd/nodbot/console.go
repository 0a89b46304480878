package main

import (
	"net/http"

	"nodbot/approvals/calls"
	"nodbot/approvals/people"
	"nodbot/bot/web/console"
	"nodbot/store"
)

// sentenceError is a reply for the chat.
type sentenceError string

func (e sentenceError) Error() string { return string(e) }

// newConsole follows the config in force. seat is nil except in the demo.
func (a *app) newConsole(address func() (string, error), seat func(*http.Request) (calls.Caller, bool)) *console.Console {
	return console.New(console.Options{
		Store: a.store, Gate: a.gate, Audit: a.audit, Bot: a.bot, Redactor: a.redactor, Log: a.log, Address: address, Seat: seat,
	})
}

func (a *app) consoleAddress() (string, error) {
	switch cfg := a.config.Load(); {
	case !cfg.Console.Enabled:
		return "", sentenceError(`The console is off. An owner can add console: {enabled: true, url: "https://bot.example.com"} to the config, and type /mcp reload.`)
	case cfg.Env.HTTPAddr == "":
		return "", sentenceError("The console has no port. Set NODBOT_HTTP_ADDR, such as 127.0.0.1:8080, and restart nodbot.")
	case cfg.Console.URL != "":
		return cfg.Console.URL, nil
	case a.listening != nil && a.listening.IP.IsLoopback():
		return "http://" + a.listening.String(), nil
	default:
		return "", sentenceError(`The console has no address. An owner can set console.url to where browsers reach the bot, such as "https://bot.example.com", and type /mcp reload.`)
	}
}

func (a *app) consoleLink(tx *store.Tx, by calls.Caller) (string, error) {
	return a.console.Link(tx, by)
}

// seatInConsole gives the demo a console that takes a visitor for the persona that they have chosen.
func (a *app) seatInConsole() {
	address := func() (string, error) {
		return "", sentenceError("In the demo the console needs no link: it is beside this chat, or under Console at the top, and you are signed in as whoever you are here.")
	}
	a.console = a.newConsole(address, func(r *http.Request) (calls.Caller, bool) {
		p := a.gate.Policy()
		by := calls.Caller{Actor: p.Identify(r.URL.Query().Get("as"), ""), Session: calls.Session{Chat: demoChat}, Console: true}
		return by, a.gate.People.Has(by.Actor, people.UseCommands)
	})
}
