package commands

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/platform"
	"nodbot/approvals/rich"
)

// Pairs reports whether the command offers a pairing code, which anyone may do anywhere.
func (c Command) Pairs() bool { return c.verb.name == "pair" }

// AboutChats reports whether an owner may type the command in a chat where the bot does not work.
func (c Command) AboutChats() bool { return c.verb.name == "chats" }

func (in *invocation) pair() (Reply, error) {
	sender := people.Account{ID: in.by.ID, Handle: in.sender.Handle, Label: in.by.Label}
	owner, err := in.Gate.People.Pair(in.tx, in.by, sender, in.target+in.note)
	if err != nil {
		return Reply{}, err
	}
	text := append(in.printer.Text(msg.NowPaired.With(owner.Name), msg.TryAfterPairing), in.restored()...)
	return Reply{Text: in.withHint(text), Quiet: true}, nil
}

func (in *invocation) language() (Reply, error) {
	if in.target != "" {
		language, known := msg.ParseLanguage(in.target)
		if !known {
			return Reply{}, msg.UnknownLanguage.With(echo(in.target))
		}
		if err := in.Gate.SetLanguage(in.tx, in.by, language); err != nil {
			return Reply{}, err
		}
		in.printer.Language = language
	}
	return in.say(msg.LanguageIs)
}

// change reads the add or remove that follows the verb, and the words after that.
func (in *invocation) change() (add bool, words []string, err error) {
	for word := range strings.FieldsFuncSeq(width.Fold.String(in.note), func(r rune) bool { return blank(r) || invisible(r) || r == ',' }) {
		if word = strings.Trim(word, stops+doubleQuotes+"`"); word != "" {
			words = append(words, word)
		}
	}
	switch keyword(in.target) {
	case "add":
		return true, words, in.checkAge()
	case "remove", "rm", "delete":
		return false, words, nil
	}
	return false, nil, in.misuse(msg.AddOrRemove)
}

func (in *invocation) listsOnly() bool { return in.target == "" || keyword(in.target) == "list" }

func (in *invocation) people() (Reply, error) {
	if in.listsOnly() {
		return in.listPeople(), nil
	}
	add, words, err := in.change()
	if err != nil {
		return Reply{}, err
	}
	roster, role := in.Gate.People, ""
	if last := len(words) - 1; add && last >= 0 {
		roles := roster.Roles()
		if i := slices.IndexFunc(roles, func(role string) bool { return msg.Spells(words[last], role) }); i >= 0 {
			role, words = roles[i], words[:last]
		} else if last > 0 && !strings.HasPrefix(words[last], "@") {
			return Reply{}, msg.UnknownRole.With(echo(words[last]), msg.Or(roles))
		}
	}
	if add && len(words) == 2 && keyword(words[1]) == "as" {
		words = words[:1]
	}
	if len(words) > 1 {
		return Reply{}, in.misuse(msg.UnexpectedWord.With(echo(words[1])))
	}
	who, known := in.account(strings.Join(words, ""), add)
	// Who may not change anything is told that, and not how to say it better.
	if !known && !roster.PeopleInConfig() && roster.Has(in.by.Actor, people.ManagePeople) {
		return Reply{}, in.misuse(msg.SayWhom)
	}
	var news msg.Message
	if add {
		news, err = roster.Add(in.tx, in.by, who, role)
	} else {
		news, err = roster.Remove(in.tx, in.by, who)
	}
	return Reply{Message: news}, err
}

var telegramUsername = regexp.MustCompile(`^@[a-z]\w{2,31}$`)

// account is whom a word stands for: a mention, an id, a username or a listed name. No word means whoever was replied to.
func (in *invocation) account(word string, add bool) (people.Account, bool) {
	about, name := in.sender.About, strings.TrimPrefix(word, "@")
	id, handle := platform.CleanID(name), ""
	if telegramUsername.MatchString(strings.ToLower(word)) && strings.HasPrefix(in.by.ID, platform.Telegram+":") {
		handle = strings.ToLower(name)
	}
	team := people.LoadTeam(in.tx)
	member, named := team.Named(name)
	switch {
	case word == "":
		return about, about.ID != "" && about.ID != in.by.ID
	case id == about.ID, handle != "" && handle == about.Handle:
		return about, true
	case platform.IsPerson(id):
		return people.Account{ID: id}, true
	// Anyone can take another's username for a name, so only a removal goes by it.
	case named && (handle == "" || !add && !team.Knows(handle)):
		return people.Account{ID: member.ID, Label: member.Name}, true
	}
	return people.Account{Handle: handle}, handle != ""
}

func (in *invocation) listPeople() Reply {
	var rows rich.Text
	for _, person := range in.Gate.Policy().People {
		rows = append(rows, in.bullet(msg.PersonRow.With(person.Name, msg.Word(person.Role), strings.Join(person.IDs, " "))))
	}
	if in.Gate.People.PeopleInConfig() {
		return Reply{Text: append(in.section(msg.PeopleHeading, rows), in.footnote(msg.PeopleAreInConfig)), Quiet: true}
	}
	for _, invite := range people.LoadTeam(in.tx).Invites {
		if in.tx.Now().Before(invite.Until) {
			rows = append(rows, in.bullet(msg.InvitedRow.With(invite.Handle, msg.Word(invite.Role), invite.Until)))
		}
	}
	return Reply{Text: append(in.section(msg.PeopleHeading, rows), in.restored()...), Quiet: true}
}

// restored lists those whom a backup had, and nobody has added again.
func (in *invocation) restored() (rows rich.Text) {
	for _, m := range people.LoadTeam(in.tx).Members {
		if m.Restored != "" {
			rows = append(rows, in.bullet(msg.PersonRow.With(m.Name, msg.Word(m.Restored), m.ID)))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return append(in.section(msg.RestoredHeading, rows), in.footnote(msg.RestoredAdvice))
}

func (in *invocation) chats() (Reply, error) {
	if in.listsOnly() {
		var rows rich.Text
		for _, id := range in.Gate.Policy().Chats {
			rows = append(rows, rich.Bullet(rich.Code(id)))
		}
		return Reply{Message: when(len(rows) == 0, msg.NoChatsYet), Text: in.section(msg.ChatsHeading, rows), Quiet: true}, nil
	}
	add, words, err := in.change()
	if err != nil {
		return Reply{}, err
	}
	chat := in.by.Session.Chat
	switch {
	case len(words) > 1:
		return Reply{}, in.misuse(msg.UnexpectedWord.With(echo(words[1])))
	case len(words) == 1 && add && platform.CleanID(words[0]) != chat:
		return Reply{}, msg.AddChatFromWithin // an id alone does not show that it is a group, nor that it is the right one
	case len(words) == 1:
		chat = echo(platform.CleanID(words[0]))
	}
	news, err := in.Gate.People.SetChat(in.tx, in.by, chat, add)
	return Reply{Message: news}, err
}
