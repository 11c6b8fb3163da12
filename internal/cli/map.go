package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/client-go/rest"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/sitemap"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/version"
)

type mapFlags struct {
	from   inputFlags
	output string
	ignore []string
}

func mapCommand() *cobra.Command {
	var m mapFlags
	cmd := &cobra.Command{
		Use:   "map",
		Short: "Write one HTML page of everything that is reachable from outside",
		Long: "Map shows each name with its addresses, controller and Services, public apart from internal, and marks doctor's findings.\n" +
			"It changes nothing, and Portico need not be installed. Exit status: 0 fine, 2 findings, 1 something was not read.",
		Example: "  portico map > map.html\n  portico map -f examples/map > map.html\n  portico map -o json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return m.run(cmd) },
	}
	m.from.bindInspecting(cmd)
	cmd.Flags().StringVarP(&m.output, "output", "o", "html", "html or json")
	cmd.Flags().StringSliceVar(&m.ignore, "ignore", nil, "Codes of findings to leave unmarked, with commas")
	return cmd
}

func (m *mapFlags) run(cmd *cobra.Command) error {
	if m.output != "html" && m.output != "json" {
		return fmt.Errorf("--output is %q; use html or json, and name the file with > map.html", m.output)
	}
	if out, isFile := cmd.OutOrStdout().(*os.File); isFile && m.output == "html" && term.IsTerminal(int(out.Fd())) {
		return errors.New("the map is a page for a browser, not for a terminal; add > map.html, and open that file")
	}
	suppression, err := parseSuppression(m.ignore, false)
	if err != nil {
		return err
	}
	opened, from, err := m.from.openToInspect(cmd)
	if err != nil {
		return err
	}
	result, err := interruptibly(cmd.Context(), func() (mapView, error) {
		snapshot := doctor.Read(cmd.Context(), from, time.Now())
		report := doctor.Diagnose(snapshot, suppression)
		report.Notes = opened.notes()
		return mapView{sitemap.BuildWithin(opened.only, snapshot.Topology(), report)}, nil
	})
	if err != nil {
		return err
	}
	result.Time, result.Version = time.Now().UTC().Truncate(time.Second), version.String()
	if result.Source, err = m.sourceName(); err != nil {
		return err
	}
	if m.output == "json" {
		err = show(cmd, "json", result)
	} else if err = result.WriteHTML(cmd.OutOrStdout()); err == nil {
		var summary strings.Builder
		result.text(&summary)
		cmd.PrintErr(summary.String())
	}
	if err != nil {
		return err
	}
	return statusOf(len(result.NotChecked) > 0, len(result.Findings) > 0)
}

// sourceName has only the host of a cluster's address, since the rest may hold a login.
func (m *mapFlags) sourceName() (string, error) {
	if m.from.fromFiles() {
		paths := slices.Clone(m.from.paths)
		if i := slices.Index(paths, "-"); i >= 0 {
			paths[i] = manifest.StdinName
		}
		return strings.Join(paths, ", "), nil
	}
	api, err := m.from.cluster()
	if err != nil {
		return "", err
	}
	address, _, err := rest.DefaultServerUrlFor(api.Config)
	if err != nil {
		return "", err
	}
	return address.Host, nil
}

type mapView struct{ *sitemap.Map }

// text is the summary that goes with the page.
func (v mapView) text(out *strings.Builder) {
	writeGaps(out, "not checked", v.NotChecked)
	writeNotes(out, "note: ", v.Notes)
	counts := map[topology.Exposure]int{}
	for _, entry := range v.Entries {
		counts[entry.Exposure]++
	}
	fmt.Fprintf(out, "Public: %d. Unknown: %d. Internal: %d. Findings: %d.",
		counts[topology.Public], counts[topology.Unknown], counts[topology.Internal], len(v.Findings))
	if len(v.NotChecked) > 0 {
		out.WriteString(" The map is incomplete.")
	}
	out.WriteString("\n")
}
