package cli

import (
	"bufio"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

func approveCommand() *cobra.Command {
	var a approval
	cmd := &cobra.Command{
		Use:   "approve NAME",
		Short: "Show the held removals of a DNSTarget or a Router, and release them",
		Long: "Approve releases exactly the set that it shows. If the set changes before the operator acts, it stays held.\n" +
			"Write router/NAME for a Router that has the name of a DNSTarget.\n" +
			"With -f, give the same -f and --state-dir as `portico run` has.",
		Example: "  portico approve lan\n  portico approve router/firewall\n  portico approve lan -f examples/homelab --yes",
		Args:    oneArgument("DNSTarget or Router"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.run(cmd, args[0]) },
	}
	a.from.bind(cmd)
	a.output.bind(cmd)
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "Do not ask")
	cmd.Flags().StringVar(&a.id, "id", "", "Approve only if the held set still has this id")
	return cmd
}

type approval struct {
	from   inputFlags
	output format
	yes    bool
	id     string
}

type approvalView struct {
	DNSTarget string                 `json:"dnsTarget,omitempty"`
	Router    string                 `json:"router,omitempty"`
	Held      *v1alpha1.HeldRemovals `json:"heldRemovals"`
	Approved  bool                   `json:"approved"`
}

func (a *approval) run(cmd *cobra.Command, name string) error {
	opened, err := a.from.open(cmd)
	if err != nil {
		return err
	}
	result, holder, err := a.find(opened, name)
	if err != nil {
		return err
	}
	if result.Held == nil {
		return show(cmd, a.output, result)
	}
	if a.id != "" && a.id != result.Held.ID {
		return fmt.Errorf("the held set is now %s, not %s; look at it again", result.Held.ID, a.id)
	}

	asks := !a.yes && a.output == "text"
	if asks {
		if err := show(cmd, a.output, result); err != nil {
			return err
		}
	}
	if result.Approved = a.yes || (asks && confirmed(cmd)); result.Approved {
		if err := opened.approve(holder, result.Held.ID); err != nil {
			return fmt.Errorf("approving: %w", err)
		}
	}
	switch {
	case !asks:
		err = show(cmd, a.output, result)
	case result.Approved:
		cmd.Print(approvedText)
	default:
		cmd.Println("Not approved. Answer yes, or give --yes.")
	}
	if err == nil && !result.Approved {
		return statusNeedsWork
	}
	return err
}

// find returns what the named object holds, and that object.
func (a *approval) find(opened *input, name string) (result approvalView, holder client.Object, err error) {
	var conditions []metav1.Condition
	routerName, isRouter := strings.CutPrefix(name, "router/")
	switch target, firewall := opened.config.Targets[name], opened.config.Routers[routerName]; {
	case target != nil:
		result, conditions = approvalView{DNSTarget: name, Held: target.Status.HeldRemovals}, target.Status.Conditions
		holder = target
	case firewall != nil && (isRouter || firewall.Spec.UsesPackages()):
		result, conditions = approvalView{Router: routerName, Held: firewall.Status.HeldRemovals}, firewall.Status.Conditions
		holder = firewall
	case isRouter:
		return result, nil, fmt.Errorf("there is no Router %q; there are %q", routerName, slices.Sorted(maps.Keys(opened.config.Routers)))
	case opened.noTargets != nil:
		return result, nil, opened.noTargets
	default:
		return result, nil, fmt.Errorf("there is no DNSTarget %q; there are %q", name, slices.Sorted(maps.Keys(opened.config.Targets)))
	}
	if len(conditions) == 0 && a.from.fromFiles() {
		err = fmt.Errorf("the state folder has no status for %s; start `portico run` first, and give this command the same -f and --state-dir", name)
	} else if len(conditions) == 0 {
		err = fmt.Errorf("%s has no status yet; is the operator running?", result.subject())
	}
	return result, holder, err
}

func confirmed(cmd *cobra.Command) bool {
	cmd.Print("Remove them? [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // No input is no consent.
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

const approvedText = "Approved. The running operator now removes exactly these.\n"

func (v approvalView) subject() string {
	if v.Router != "" {
		return "Router " + v.Router
	}
	return "DNSTarget " + v.DNSTarget
}

func (v approvalView) text(out *strings.Builder) {
	if v.Held == nil {
		fmt.Fprintf(out, "%s holds no removals.\n", v.subject())
		return
	}
	fmt.Fprintf(out, "%s holds these removals (%d, id %s):\n", v.subject(), v.Held.Count, v.Held.ID)
	for _, name := range v.Held.Names {
		fmt.Fprintf(out, "  - %s\n", printable(name))
	}
	if more := int(v.Held.Count) - len(v.Held.Names); more > 0 {
		fmt.Fprintf(out, "  and %d more, which `portico plan` lists\n", more)
	}
	if v.Approved {
		out.WriteString(approvedText)
	}
}
