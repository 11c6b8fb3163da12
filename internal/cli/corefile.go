package cli

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/reconcile"
)

func corefileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "corefile",
		Short: "Check CoreDNS's configuration",
		// Without a function to run, a mistyped subcommand would print the help and pass.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(corefileCheckCommand())
	return cmd
}

type corefileFlags struct {
	output           format
	services, accept []string
	version          string
}

func corefileCheckCommand() *cobra.Command {
	var f corefileFlags
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Find the faults of a Corefile, with their lines",
		Long: "Check reads a Corefile, or manifests that hold one, from FILE or from - for standard input.\n" +
			"It needs no cluster, follows no import and runs nothing. Exit status: 0 fine, 2 findings, 1 could not tell.",
		Example: "  portico corefile check Corefile --service 10.96.0.10\n" +
			"  kubectl -n kube-system get configmaps,deployments,services -o yaml | portico corefile check -",
		Args: oneArgument("file, or - for standard input"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.output.bind(cmd)
	cmd.Flags().StringSliceVar(&f.services, "service", nil, "Addresses of the DNS Service, to find a forwarding loop through it")
	cmd.Flags().StringVar(&f.version, "coredns-version", "",
		"Version of CoreDNS, such as 1.11.3 (default: that of the image in the manifests, or else "+corefile.Newest.String()+")")
	cmd.Flags().StringSliceVar(&f.accept, "accept-warnings", nil, "Codes of warnings to pass over, with commas")
	return cmd
}

// manifestField is in every manifest. As a zone or a plugin, CoreDNS would refuse it.
var manifestField = regexp.MustCompile(`(?m)^[^#\n]*\bapiVersion["']?\s*:`)

func (f *corefileFlags) run(cmd *cobra.Command, path string) error {
	services, accepted, err := f.parse()
	if err != nil {
		return err
	}
	version := corefile.ParseVersion(strings.TrimSpace(f.version))
	if version == 0 && f.version != "" {
		return fmt.Errorf("--coredns-version: %q is not a version such as 1.11.3", f.version)
	}
	file := manifest.ReadFile(path, cmd.InOrStdin())
	text, err := file.Text()
	if err != nil {
		return err
	}
	assumed := false
	adjust := func(c *corefile.Context) {
		c.Services, c.Version = append(c.Services, services...), cmp.Or(version, c.Version)
		assumed = assumed || c.Version == 0
	}
	result := corefileView{File: file.Path, Findings: []corefileFinding{}}
	if manifestField.MatchString(text) {
		if result.Findings, err = checkManifests(cmd.Context(), manifest.Parse(file.Path, text), adjust); err != nil {
			return err
		}
	} else {
		var c corefile.Context
		adjust(&c)
		// CoreDNS gets the bytes as they are, whereas kubectl decodes a manifest.
		for _, finding := range corefile.Check(file.Content, c) {
			result.Findings = append(result.Findings, corefileFinding{Finding: finding})
		}
	}
	if assumed {
		cmd.PrintErrf("CoreDNS's version is not known, so %s is assumed. Name yours with --coredns-version.\n", corefile.Newest)
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f corefileFinding) bool { return slices.Contains(accepted, f.Code) })
	if err := show(cmd, f.output, result); err != nil || len(result.Findings) == 0 {
		return err
	}
	return statusNeedsWork
}

func (f *corefileFlags) parse() (services []netip.AddrPort, accepted []corefile.Code, err error) {
	for _, text := range f.services {
		address, err := netip.ParseAddr(strings.TrimSpace(text))
		if err != nil {
			return nil, nil, fmt.Errorf("--service: %q is not an IP address", text)
		}
		services = append(services, netip.AddrPortFrom(address, 53))
	}
	warnings := corefile.Warnings()
	for _, text := range f.accept {
		i := slices.IndexFunc(warnings, func(code corefile.Code) bool { return strings.EqualFold(string(code), strings.TrimSpace(text)) })
		if i < 0 {
			return nil, nil, fmt.Errorf("--accept-warnings: %q is not the code of a warning; choose from %s", text, warnings)
		}
		accepted = append(accepted, warnings[i])
	}
	return services, accepted, nil
}

type corefileView struct {
	File     string            `json:"file"`
	Findings []corefileFinding `json:"findings"`
}

type corefileFinding struct {
	corefile.Finding

	// Object and Key say which text of a manifest the line is in.
	Object string `json:"object,omitempty"`
	Key    string `json:"key,omitempty"`
}

func (v corefileView) text(out *strings.Builder) {
	counts := map[reconcile.Severity]int{}
	for _, f := range v.Findings {
		counts[f.Severity]++
		at := cmp.Or(strings.TrimSpace(f.Object+" "+f.Key), v.File)
		if f.Line > 0 {
			at = fmt.Sprintf("%s:%d", at, f.Line)
		}
		fmt.Fprintf(out, "%s: %s %s: %s\n  fix: %s\n", printable(at), f.Severity, f.Code, printable(f.Message), f.Fix)
	}
	if len(v.Findings) == 0 {
		out.WriteString("No findings.\n")
	} else {
		fmt.Fprintf(out, "Errors: %d. Warnings: %d.\n", counts[reconcile.SeverityError], counts[reconcile.SeverityWarning])
	}
}
