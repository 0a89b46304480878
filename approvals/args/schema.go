package args

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"nodbot/approvals/rich"
)

const (
	maxSchemaSize    = 1 << 20
	maxCachedSchemas = 512
	maxFaultsShown   = 4
	maxFaultLength   = 200
	patternTimeout   = time.Second
	schemaAddress    = "nodbot:///schema"
)

type compiled struct {
	schema *jsonschema.Schema
	err    error
}

var schemas struct {
	sync.Mutex
	byHash map[[sha256.Size]byte]compiled
}

// Validate checks arguments against a tool's JSON Schema; with no schema, any pass.
// It reads neither network nor disk. Its errors name arguments, and never their values.
func Validate(schema json.RawMessage, v Value) error {
	if text := bytes.TrimSpace(schema); len(text) == 0 || string(text) == "null" {
		return nil
	}
	c := cached(schema)
	if c.err != nil {
		return fmt.Errorf("the tool's schema is unusable, so no arguments can be checked; its server has to mend it: %w", c.err)
	}
	err := c.schema.Validate(v.native())
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return errors.New("the arguments do not fit the tool's schema: " + describe(invalid))
	}
	return err
}

func cached(schema []byte) compiled {
	hash := sha256.Sum256(schema)
	schemas.Lock()
	c, known := schemas.byHash[hash]
	schemas.Unlock()
	if known {
		return c
	}
	c.schema, c.err = compile(schema)
	schemas.Lock()
	defer schemas.Unlock()
	if schemas.byHash == nil || len(schemas.byHash) >= maxCachedSchemas {
		schemas.byHash = map[[sha256.Size]byte]compiled{}
	}
	schemas.byHash[hash] = c
	return c
}

func compile(schema []byte) (*jsonschema.Schema, error) {
	if len(schema) > maxSchemaSize {
		return nil, fmt.Errorf("it is longer than %d bytes", maxSchemaSize)
	}
	parsed, err := newParser(schema, false).document()
	if err != nil {
		return nil, errors.New("it is not valid JSON")
	}
	stated := MendSchema(parsed)
	result, err := compileInAnyDialect(stated)
	if _, named := stated.Get("$schema"); err != nil && named { // it may name a dialect that it does not keep to
		return compileInAnyDialect(stated.Without("$schema"))
	}
	return result, err
}

func compileInAnyDialect(parsed Value) (*jsonschema.Schema, error) {
	var first error
	// MCP's default is 2020-12, but servers leave $schema out of older dialects too.
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(draft)
		compiler.UseLoader(jsonschema.SchemeURLLoader{})
		compiler.UseRegexpEngine(compilePattern)
		if err := compiler.AddResource(schemaAddress, parsed.native()); err != nil {
			return nil, err
		}
		result, err := compiler.Compile(schemaAddress)
		if err == nil {
			return result, nil
		}
		if first == nil {
			first = err
		}
	}
	if _, ok := errors.AsType[*jsonschema.LoadURLError](first); ok {
		return nil, errors.New("it refers to another document, which nodbot never fetches")
	}
	if meta, ok := errors.AsType[*jsonschema.SchemaValidationError](first); ok {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](meta.Err); ok {
			return nil, errors.New(describe(invalid))
		}
	}
	return nil, errors.New(rich.Cut(strings.ReplaceAll(first.Error(), schemaAddress, ""), maxFaultLength))
}

// native is the value as the validator wants it, with numbers exact.
func (v Value) native() any {
	switch v.Kind {
	case Object:
		fields := make(map[string]any, len(v.Fields))
		for _, field := range v.Fields {
			fields[field.Name] = field.Value.native()
		}
		return fields
	case Array:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.native()
		}
		return items
	case String:
		return v.Text
	case Number:
		return json.Number(v.Text)
	case Bool:
		return v.Text == "true"
	default:
		return nil
	}
}

// compilePattern prefers Go's engine, which takes linear time, to one that has lookahead.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTimeout
	return &backtracking{re: re}, nil
}

type backtracking struct {
	re *regexp2.Regexp
	// timedOut keeps a list of slow values from costing one timeout each.
	timedOut atomic.Pointer[time.Time]
}

func (b *backtracking) String() string { return b.re.String() }

func (b *backtracking) MatchString(text string) bool {
	if at := b.timedOut.Load(); at != nil && time.Since(*at) < patternTimeout {
		return false
	}
	matched, err := b.re.MatchString(text)
	if err != nil {
		b.timedOut.Store(new(time.Now()))
	}
	return matched
}

func describe(invalid *jsonschema.ValidationError) string {
	faults := faultsIn(invalid, message.NewPrinter(language.English))
	slices.Sort(faults)
	faults = slices.Compact(faults)
	if more := len(faults) - maxFaultsShown; more > 0 {
		faults = append(faults[:maxFaultsShown], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(faults, "; ")
}

func faultsIn(e *jsonschema.ValidationError, printer *message.Printer) []string {
	var faults []string
	for _, cause := range e.Causes {
		faults = append(faults, faultsIn(cause, printer)...)
	}
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		if len(faults) > 1 {
			return []string{rich.Cut("either "+strings.Join(slices.Compact(faults), ", or "), 2*maxFaultLength)}
		}
	}
	if len(faults) > 0 {
		return faults
	}
	text := rich.Cut(wording(e.ErrorKind, printer), maxFaultLength)
	if len(e.InstanceLocation) > 0 {
		text = fmt.Sprintf("%.80q: %s", strings.Join(e.InstanceLocation, "."), text)
	}
	return []string{text}
}

// wording replaces the library's where that repeats the value or rounds a number.
func wording(fault jsonschema.ErrorKind, printer *message.Printer) string {
	switch fault := fault.(type) {
	case *kind.Pattern:
		return "must match " + fault.Want
	case *kind.Format:
		return "must be a valid " + fault.Want
	case *kind.Minimum:
		return "must be at least " + decimal(fault.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(fault.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(fault.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(fault.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(fault.Want)
	case *kind.RefCycle:
		return "the schema refers to itself without end"
	}
	return fault.LocalizedString(printer)
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}
