package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"nodbot/approvals/policy"
)

// longDash is what phones and word processors make of a flag's two hyphens.
var longDash = regexp.MustCompile(`^[—–]-?([A-Za-z])`)

// execute runs the command that the process's arguments name.
func execute(root *cobra.Command) error {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.SetFlagErrorFunc(wrongFlag)
	cobra.EnableCaseInsensitive = true
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ToLower(name))
	})
	arguments := []string{}
	for _, argument := range os.Args[1:] {
		arguments = append(arguments, longDash.ReplaceAllString(argument, "--$1"))
	}
	root.SetArgs(arguments)
	return root.Execute()
}

// command takes its arguments as use spells them, such as "explain TOOL [JSON]", and stores them in arguments.
func command(c interface{ Run() error }, use, summary string, arguments ...*string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: summary, Args: cobra.ArbitraryArgs, RunE: func(cmd *cobra.Command, given []string) error {
		if len(given) > len(arguments) {
			return wrongWord(cmd, given[len(arguments)])
		}
		if len(given) < len(arguments)-strings.Count(use, "[") {
			return wrongCall(cmd, strings.Fields(use)[1+len(given)]+" is missing")
		}
		for i, value := range given {
			*arguments[i] = value
		}
		return c.Run()
	}}
	cmd.Flags().SortFlags = false
	if c, ok := c.(interface{ addConfigFlag(*cobra.Command) }); ok {
		c.addConfigFlag(cmd)
	}
	return cmd
}

func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: summary, Args: cobra.ArbitraryArgs, RunE: func(cmd *cobra.Command, given []string) error {
		if len(given) > 0 {
			return wrongWord(cmd, given[0])
		}
		return wrongCall(cmd, "name a command: "+strings.Join(commandsOf(cmd), ", "))
	}}
	cmd.AddCommand(commands...)
	return cmd
}

func commandsOf(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}

var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

func fileFlag(cmd *cobra.Command, value *string, name, initial, usage string) {
	cmd.Flags().StringVar(value, name, initial, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, completeFiles))
}

func (f *configFlag) addConfigFlag(cmd *cobra.Command) {
	fileFlag(cmd, &f.Config, "config", "", "The config's `FILE`, in YAML or JSON (default: nodbot.yaml). The .env beside it is read too.")
}

func wrongCall(cmd *cobra.Command, cause string) error {
	return misuseError{fmt.Errorf("%s; see %s --help", cause, cmd.CommandPath())}
}

func wrongWord(cmd *cobra.Command, word string) error {
	if nearest := policy.Nearest(word, commandsOf(cmd)); nearest != "" {
		return misuseError{fmt.Errorf("unknown command %.60q; did you mean %s?", word, nearest)}
	}
	return wrongCall(cmd, fmt.Sprintf("unexpected %.60q", word))
}

func wrongFlag(cmd *cobra.Command, err error) error {
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if nearest := policy.Nearest(unknown.GetSpecifiedName(), names); nearest != "" {
			return misuseError{fmt.Errorf("%w; did you mean --%s?", err, nearest)}
		}
	}
	if invalid, is := errors.AsType[*pflag.InvalidValueError](err); is {
		_, usage := pflag.UnquoteUsage(invalid.GetFlag())
		return misuseError{fmt.Errorf("--%s cannot be %.60q. %s", invalid.GetFlag().Name, invalid.GetValue(), usage)}
	}
	return wrongCall(cmd, err.Error())
}

type completionCommand struct {
	root  *cobra.Command
	Shell string
}

func (c completionCommand) Run() error {
	switch strings.ToLower(c.Shell) {
	case "bash":
		return c.root.GenBashCompletionV2(os.Stdout, true)
	case "zsh":
		return c.root.GenZshCompletion(os.Stdout)
	case "fish":
		return c.root.GenFishCompletion(os.Stdout, true)
	}
	return misuseError{fmt.Errorf("there is no completion for %.60q; name bash, zsh or fish", c.Shell)}
}
