package args

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/msg"
)

// Limits on one call's arguments.
const (
	MaxSize  = 1 << 20 // bytes
	maxDepth = 32

	maxNumberLength = 400
	maxExponent     = 400
)

// Parse reads a call's arguments, which must be an object. Nothing at all means {}.
func Parse(data []byte) (Value, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return Value{}, nil
	}
	v, err := ParseValue(data)
	if err == nil && v.Kind != Object {
		return Value{}, msg.ArgsNotAnObject
	}
	return v, err
}

// ParseValue reads any JSON value, as strictly as Parse.
func ParseValue(data []byte) (Value, error) {
	if len(data) > MaxSize {
		return Value{}, msg.ArgsTooLong.With(len(data), MaxSize)
	}
	if !utf8.Valid(data) || hasLoneSurrogate(data) {
		return Value{}, msg.ArgsNotUnicode
	}
	return newParser(data, true).document()
}

// escapes matches a surrogate pair, half of one (captured), or any other escape.
var escapes = regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\.`)

// hasLoneSurrogate finds what encoding/json would silently replace.
func hasLoneSurrogate(data []byte) bool {
	if !bytes.Contains(data, []byte(`\ud`)) && !bytes.Contains(data, []byte(`\uD`)) {
		return false
	}
	for _, match := range escapes.FindAllSubmatchIndex(data, -1) {
		if match[2] >= 0 {
			return true
		}
	}
	return false
}

type parser struct {
	*json.Decoder
	strict bool
}

func newParser(data []byte, strict bool) parser {
	p := parser{json.NewDecoder(bytes.NewReader(data)), strict}
	p.UseNumber()
	return p
}

func (p parser) document() (Value, error) {
	v, err := p.value(1)
	if err != nil {
		return Value{}, err
	}
	if _, err := p.Token(); !errors.Is(err, io.EOF) {
		return Value{}, msg.ArgsGoOn
	}
	return v, nil
}

func (p parser) token() (json.Token, error) {
	token, err := p.Token()
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, msg.ArgsNotJSON.With(err.Error())
	}
	return token, nil
}

func (p parser) value(depth int) (Value, error) {
	token, err := p.token()
	if err != nil {
		return Value{}, err
	}
	switch token := token.(type) {
	case string:
		return Text(token), nil
	case bool:
		return Value{Kind: Bool, Text: strconv.FormatBool(token)}, nil
	case json.Number:
		return number(token.String())
	case json.Delim:
		if p.strict && depth > maxDepth {
			return Value{}, msg.ArgsTooDeep.With(maxDepth)
		}
		if token == '[' {
			return p.array(depth)
		}
		return p.object(depth)
	default:
		return Value{Kind: Null, Text: "null"}, nil
	}
}

// number refuses what would take unbounded work to compare exactly.
func number(literal string) (Value, error) {
	_, exponent, _ := strings.Cut(strings.ToLower(literal), "e")
	power, _ := strconv.Atoi(exponent) // saturates when out of range
	if len(literal) > maxNumberLength || power > maxExponent || power < -maxExponent {
		return Value{}, msg.ArgsHugeNumber.With(maxNumberLength, maxExponent)
	}
	return Value{Kind: Number, Text: literal}, nil
}

func (p parser) array(depth int) (Value, error) {
	v := Value{Kind: Array}
	for p.More() {
		item, err := p.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		v.Items = append(v.Items, item)
	}
	_, err := p.token()
	return v, err
}

func (p parser) object(depth int) (Value, error) {
	var v Value
	seen := map[string]bool{}
	for p.More() {
		token, err := p.token()
		if err != nil {
			return Value{}, err
		}
		name, _ := token.(string)
		// Servers that bind arguments regardless of case would take the later of "path" and "Path".
		key := name
		if depth == 1 {
			key = strings.ToLower(strings.ToUpper(name))
		}
		if p.strict && seen[key] {
			return Value{}, msg.ArgsKeyTwice.With(fmt.Sprintf("%.60q", name))
		}
		seen[key] = true
		value, err := p.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		v.Fields = append(v.Fields, Field{name, value})
	}
	_, err := p.token()
	return v, err
}
