package commands

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
	"nodbot/approvals/tools"
)

// propertiesOf is the schema of each of a tool's arguments, by name.
func propertiesOf(tool tools.Tool) args.Value {
	var schema args.Value
	_ = schema.UnmarshalJSON(tool.InputSchema) // with no schema, there are none
	properties, _ := schema.Get("properties")
	return properties
}

// argumentName finds a tool's argument in any letter case. If the tool names none, any will do.
func argumentName(tool tools.Tool, typed string) (string, error) {
	var names []string
	for _, field := range propertiesOf(tool).Fields {
		names = append(names, field.Name)
	}
	if len(names) == 0 {
		return typed, nil
	}
	return pick(typed, names, msg.UnknownArgument, msg.ToolTakes.With(tool.Name, msg.And(names)))
}

// callArguments is the JSON object that was typed, or else base with the typed pairs set in it.
func (in *invocation) callArguments(tool tools.Tool, base args.Value) (args.Value, error) {
	if in.arguments != nil {
		return *in.arguments, nil
	}
	var seen []string
	for _, p := range in.pairs {
		name, err := argumentName(tool, p.key)
		if err != nil {
			return base, err
		}
		if slices.Contains(seen, name) {
			return base, msg.GivenTwice.With(echo(name))
		}
		seen = append(seen, name)
		schema, _ := propertiesOf(tool).Get(name)
		base = base.With(name, p.typed(schema))
	}
	// Through the parser, so that typed arguments meet the same limits as any others.
	arguments, err := args.Parse([]byte(base.JSON()))
	if err != nil {
		return base, msg.NothingWasDone.With(msg.Of(err))
	}
	return arguments, nil
}

// typed reads a value as the schema wants it: `content=42` is text, `count=42` a number.
func (p pair) typed(schema args.Value) args.Value {
	declared, stated := schema.Get("type")
	types := append([]args.Value{declared}, declared.Items...)
	if slices.ContainsFunc(types, func(t args.Value) bool { return t.Text == "string" }) || (p.quoted && !stated) {
		return args.Text(p.value)
	}
	for _, spelling := range []string{p.value, keyword(p.value)} {
		if value, err := typedJSON(spelling, args.ParseValue); err == nil {
			return value
		}
	}
	return args.Text(p.value)
}

// readArgsFile sets the arguments from a file on the message, or in policy.args_dir.
func (in *invocation) readArgsFile(ctx context.Context) error {
	var data []byte
	var err error
	if in.sender.Attachment != nil {
		data, err = in.sender.Attachment(ctx, in.argsFile)
	}
	if data == nil && err == nil {
		data, err = readInside(in.Gate.Policy().ArgsDir, in.argsFile)
	}
	if err != nil {
		return msg.BadFlagValue.With("args-file "+echo(in.argsFile), msg.Of(err))
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	arguments, parseErr := parseArguments(string(text))
	if len(bytes.TrimSpace(text)) == 0 {
		parseErr = msg.ArgsFileEmpty
	}
	if err := cmp.Or(err, parseErr); err != nil {
		return msg.BadFlagValue.With("args-file "+echo(in.argsFile), msg.Of(err))
	}
	in.arguments = &arguments
	return nil
}

func readInside(dir, name string) ([]byte, error) {
	if dir == "" {
		return nil, msg.ArgsFileNotAttached
	}
	if relative, err := filepath.Rel(dir, name); err == nil && filepath.IsAbs(name) {
		name = relative
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, msg.ArgsDirUnreadable
	}
	defer root.Close()
	// Without O_NONBLOCK, opening a pipe would wait for ever.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, msg.ArgsFileMissing
	} else if err != nil {
		return nil, msg.ArgsFileOutside
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, msg.ArgsFileNotPlain
	}
	return io.ReadAll(io.LimitReader(file, args.MaxSize+1))
}
