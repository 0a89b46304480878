package config_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnOddCharacterIsNamedWithItsLine(t *testing.T) {
	const rules, excluded = "policy:\n  tools:\n    - level: blocked\n", "mcpServers:\n  a:\n    command: a\n"
	for _, tt := range []struct{ text, want string }{
		{"policy:\u00a0\n  timeout: 1m\n", "1: this line has the character U+00A0 (no-break space)"},
		{"guests: allow\npolicy:\u00a0\n  timeout: 1m\n", "2: this line has the character U+00A0"},
		{"policy:\n  timeout\u00a0: 1m\n", "2: this line has the character U+00A0"},
		{"policy:\n\u2003\u2003timeout: 1m\n", "2: this line has the character U+2003 (em space)"},
		{"guests: allow\ntimezone： UTC\npace_chats: true\n", "2: this line has the character U+FF1A (fullwidth colon)"},
		{"p\u043elicy: {}\n", "1: this line has the character U+043E (cyrillic small letter o)"},
		{"guests: allow\n\ufefftimezone: UTC\n", "2: this line has the character U+FEFF"},
		{rules + "      match: \"fs_\u200bwrite\"\n", "4: this line has the character U+200B (zero width space)"},
		{rules + "      match: fs_write\n      when: {path\u2060: a}\n", "5: this line has the character U+2060"},
		{excluded + "    exclude: .env\u00a0# secrets\n", "4: this line has the character U+00A0"},
		{excluded + "    exclude:\n      -\u00a0.env\n", "5: this line has the character U+00A0"},
		{excluded + "    exclude:\n      – .env\n", "5: this line has the character U+2013 (en dash)"},
	} {
		if _, err := parse(tt.text); !strings.Contains(fmt.Sprint(err), "nodbot.yaml:"+tt.want) {
			t.Errorf("%q\ngot  %v\nwant %s", tt.text, err, tt.want)
		}
	}

	const prose = "Say 10\u00a0GB – “so”：好 👩\u200d💻"
	c := must(parse("# a\u00a0note\u200b\nguests: ignore\u00a0\nmodel:\n  system_prompt: " + prose + "\n" + excluded + "    args: [a,\u00a0b]\n"))
	if c.Model.SystemPrompt != prose || !c.Policy.IgnoreGuests || c.Servers[0].Args[1] != "b" {
		t.Errorf("got %+v", c)
	}
}
