package cli

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

// kubectl runs the first of these for `kubectl portico`, and the second to complete its arguments.
const (
	pluginName          = "kubectl-portico"
	pluginCompleterName = "kubectl_complete-portico"
)

// commandInExample leaves out the word where it is an argument or part of a name.
var commandInExample = regexp.MustCompile(`(?m)(^\s*|\| )portico `)

// invokedAs fits the commands to the file name that the program was started by, and returns the arguments to run.
func invokedAs(program string, root *cobra.Command, args []string) []string {
	eachCommand(root, offerCompletions)
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") {
	case pluginCompleterName:
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	case pluginName:
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl portico"}
		eachCommand(root, func(cmd *cobra.Command) {
			cmd.Example = commandInExample.ReplaceAllString(cmd.Example, "${1}kubectl portico ")
		})
	}
	return args
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}

// offerCompletions says what may follow a command and its flags, where a shell would otherwise offer files.
func offerCompletions(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() && !strings.Contains(cmd.Use, "FILE") {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for name, complete := range map[string]cobra.CompletionFunc{"output": completeFormats, "context": completeContexts, "ignore": completeCodes} {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // It fails for a command that lacks the flag, or completes it itself.
	}
}

// completeFormats reads the flag's usage, which lists them: "text, json or sarif".
func completeFormats(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return strings.Split(strings.ReplaceAll(cmd.Flag("output").Usage, " or ", ", "), ", "), cobra.ShellCompDirectiveNoFileComp
}

func completeContexts(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var from inputFlags
	from.kubeconfig, _ = cmd.Flags().GetString("kubeconfig") // Without the flag, the usual files count.
	config, err := from.clientConfig().RawConfig()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

func completeCodes(_ *cobra.Command, _ []string, typed string) (codes []cobra.Completion, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for _, entry := range doctor.Catalogue {
		codes = append(codes, cobra.CompletionWithDesc(earlier+string(entry.Code), entry.Cause))
	}
	return codes, cobra.ShellCompDirectiveNoFileComp
}
