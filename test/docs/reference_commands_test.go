package docs_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/portico-k8s/portico/internal/cli"
)

// sharedFlags are described once, as `names` has them.
var sharedFlags = []string{"filename", "exclude", "var", "allow-unread", "state-dir", "namespace", "direct", "output"}

func TestReferenceOfCommands(t *testing.T) {
	portico := cli.Root()
	portico.InitDefaultCompletionCmd()
	commands := leaves(portico)
	names := commands[slices.IndexFunc(commands, func(cmd *cobra.Command) bool { return cmd.Name() == "names" })]
	shared := table{flagsHead}
	for _, name := range sharedFlags {
		shared = append(shared, flagRow(names.Flag(name)))
	}
	connection := pflag.NewFlagSet("", pflag.PanicOnError)
	clientcmd.BindOverrideFlags(&clientcmd.ConfigOverrides{}, connection, clientcmd.RecommendedConfigOverrideFlags(""))
	connection.String("kubeconfig", "", "")

	index, sections := table{{"Command", "Does"}}, ""
	for _, cmd := range commands {
		name := strings.TrimPrefix(cmd.CommandPath(), "portico ")
		if cmd.Name() == "completion" {
			index = append(index, []string{"`completion SHELL`", cmd.Short})
			continue
		}
		index = append(index, []string{fmt.Sprintf("[`%s`](#%s)", name, strings.ReplaceAll(name, " ", "-")), cmd.Short})
		sections += fmt.Sprintf("## %s\n\n`%s`\n\n%s\n\n%s", name, cmd.UseLine(), prose(cmp.Or(cmd.Long, cmd.Short+".")), describeFlags(cmd, shared, connection))
	}
	checkReference(t, "commands", index.String()+"## Shared flags\n\n"+shared.String()+sections)
}

func leaves(parent *cobra.Command) (found []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.HasSubCommands() && cmd.Name() != "completion" {
			found = append(found, leaves(cmd)...)
		} else if !cmd.Hidden {
			found = append(found, cmd)
		}
	}
	return found
}

var flagsHead = []string{"Flag", "Default", "Meaning"}

func describeFlags(cmd *cobra.Command, shared table, connection *pflag.FlagSet) (text string) {
	own := table{flagsHead}
	var others []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		row := flagRow(flag)
		switch {
		case flag.Hidden:
		case slices.ContainsFunc(shared, func(other []string) bool { return slices.Equal(other, row) }):
			others = append(others, literal("--"+flag.Name))
		case connection.Lookup(flag.Name) == nil || flag.Name == "namespace":
			own = append(own, row)
		}
	})
	if cmd.Flag("kubeconfig") != nil {
		others = append(others, "kubectl's connection flags")
	}
	if len(own) > 1 {
		text = own.String()
	}
	if len(others) > 0 {
		text += "[Shared flags](#shared-flags): " + strings.Join(others, ", ") + ".\n\n"
	}
	return text
}

func flagRow(flag *pflag.Flag) []string {
	value, usage := pflag.UnquoteUsage(flag)
	name := literal(strings.TrimSpace("--" + flag.Name + " " + strings.TrimSuffix(value, "Array")))
	if flag.Shorthand != "" {
		name = literal("-"+flag.Shorthand) + ", " + name
	}
	preset := strings.Trim(flag.DefValue, "[]")
	if preset == "false" || preset == "0s" {
		preset = ""
	}
	return []string{name, literal(preset), prose(usage)}
}
