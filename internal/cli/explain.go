package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/inspect/topology"
)

type explainFlags struct {
	from    inputFlags
	output  format
	probe   bool
	address string
	method  string
	headers []string
}

func explainCommand() *cobra.Command {
	var e explainFlags
	cmd := &cobra.Command{
		Use:   "explain HOST|URL",
		Short: "Follow one name from DNS to the pods, and mark where the way breaks",
		Long: "Explain follows a name through DNS, the router, the load balancer, the controller and its rule to the endpoints.\n" +
			"It changes nothing, and Portico need not be installed. Exit status: 0 fine, 2 broken, 1 could not tell.",
		Example:           "  portico explain shop.home.example\n  portico explain https://shop.home.example/cart --probe",
		Args:              oneArgument("host or URL"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return e.run(cmd, args[0]) },
	}
	e.from.bindInspecting(cmd)
	e.output.bind(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&e.method, "method", "X", "", "The request's method (default GET)")
	flags.StringArrayVarP(&e.headers, "header", "H", nil, "A header of the request, as 'Name: value'; may be repeated")
	flags.BoolVar(&e.probe, "probe", false, "Also send one real request")
	flags.StringVar(&e.address, "probe-address", "", "Send that request to this IP address, not to where this machine resolves the name")
	cmd.MarkFlagsMutuallyExclusive("offline", "probe")
	return cmd
}

func (e *explainFlags) run(cmd *cobra.Command, text string) error {
	request, err := explain.ParseRequest(text)
	if err != nil {
		return err
	}
	if request, err = request.With(e.method, e.headers); err != nil {
		return err
	}
	address, err := e.probeAddress(request)
	if err != nil {
		return err
	}
	opened, from, err := e.from.openToInspect(cmd)
	if err != nil {
		return err
	}
	from.Host = request.Host
	result := explainView{explain.Follow(doctor.Read(cmd.Context(), from, time.Now()), request)}
	result.Notes = opened.notes()
	if e.probe {
		result.Probe(cmd.Context(), address)
	}
	if err := show(cmd, e.output, result); err != nil {
		return err
	}
	return result.verdict()
}

func (e *explainFlags) probeAddress(request explain.Request) (netip.Addr, error) {
	switch {
	case e.probe && dnsname.IsWildcard(request.Host):
		return netip.Addr{}, errors.New("a wildcard cannot be probed; give a name below it")
	case e.probe && request.Method != "" && request.Method != "GET":
		return netip.Addr{}, errors.New("a probe sends only GET, so that it changes nothing; leave out --method or --probe")
	case e.address == "":
		return netip.Addr{}, nil
	case !e.probe:
		return netip.Addr{}, errors.New("--probe-address needs --probe")
	}
	address, err := netip.ParseAddr(e.address)
	if err != nil {
		return address, fmt.Errorf("--probe-address is %q; give an IP address, and put a port in the URL", e.address)
	}
	return address, nil
}

type explainView struct{ *explain.Explanation }

func (v explainView) verdict() exitStatus {
	return statusOf(v.Verdict == explain.Unknown, v.Verdict == explain.Broken)
}

func (v explainView) text(out *strings.Builder) {
	fmt.Fprintf(out, "%s\n\n", printable(v.Request.String()))
	via := ""
	for _, link := range v.Links {
		if link.Via != via {
			out.WriteString("\n")
			if link.Via != "" {
				fmt.Fprintf(out, "Through %s:\n", printable(link.Via))
			}
			via = link.Via
		}
		writeLink(out, link)
	}
	out.WriteString("\n")
	for _, access := range v.Access {
		subject := ""
		if len(v.Access) > 1 {
			subject = " of " + strings.TrimSuffix(access.Object+" through "+access.Via, " through ")
		}
		fmt.Fprintln(out, printable(fmt.Sprintf("Exposure%s: %s; %s.", subject, access.Exposure, access.Reason)))
	}
	writeNotes(out, "note: ", v.Notes)
	switch v.Verdict {
	case explain.Broken:
		fmt.Fprintf(out, "First broken link: %s.", v.FirstBroken)
	case explain.Unknown:
		out.WriteString("Could not tell.")
	default:
		out.WriteString("No broken link.")
	}
	writeSteps(out, "Not seen", v.Steps(explain.Unknown))
	writeSteps(out, "Not checked", v.Steps(explain.Skipped))
	out.WriteString("\n")
}

var (
	stateMarks  = map[explain.State]string{explain.None: "-", explain.Broken: "BROKEN"}
	silentLinks = map[explain.State]string{explain.None: "none on this way", explain.Blocked: "not reached"}
)

func writeLink(out *strings.Builder, link *explain.Link) {
	lines := slices.Clone(link.Facts)
	for _, finding := range link.Findings {
		lines = append(lines, strings.TrimSpace(string(finding.Code)+"  "+finding.Object), "cause: "+finding.Cause, "fix:   "+finding.Fix)
	}
	for _, unseen := range link.Unseen {
		lines = append(lines, "not seen: "+unseen)
	}
	for _, note := range link.Notes {
		lines = append(lines, fmt.Sprintf("note: %s  %s: %s", note.Code, note.Object, note.Cause))
	}
	if len(lines) == 0 {
		lines = []string{silentLinks[link.State]}
	}
	head := fmt.Sprintf("%-8s %-14s ", cmp.Or(stateMarks[link.State], string(link.State)), link.Step)
	for _, line := range lines {
		fmt.Fprintln(out, head+printable(line))
		head = strings.Repeat(" ", len(head))
	}
}

func writeSteps(out *strings.Builder, title string, steps []topology.Step) {
	for i, step := range steps {
		if i == 0 {
			fmt.Fprintf(out, " %s: %s", title, step)
		} else {
			fmt.Fprintf(out, ", %s", step)
		}
	}
	if len(steps) > 0 {
		out.WriteString(".")
	}
}
