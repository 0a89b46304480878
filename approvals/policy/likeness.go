package policy

import (
	"slices"

	"nodbot/approvals/args"
)

// Likeness is what two calls of a tool must share to be alike: their deciding
// arguments and their switches, such as `recursive`, or all their arguments if
// none is deciding.
func Likeness(arguments args.Value) args.Value {
	if !slices.ContainsFunc(arguments.Fields, func(f args.Field) bool { return Deciding(f.Name) }) {
		return arguments
	}
	return args.Value{Fields: slices.DeleteFunc(slices.Clone(arguments.Fields), func(f args.Field) bool {
		return !Deciding(f.Name) && f.Value.Kind != args.Bool
	})}
}
