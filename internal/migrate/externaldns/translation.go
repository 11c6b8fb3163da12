package externaldns

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

// translation converts one installation. It goes on after a failure, so that one run shows them all.
type translation struct {
	installation

	options Options
	lookup  migrate.Lookup
	env     migrate.Environment
	given   settings

	spec      v1alpha1.DNSTargetSpec
	selection v1alpha1.Selection
	values    ChartValues
	stores    []storeUse
	// credentials serve to list zones, and are never printed.
	credentials credentials
	// zoneTypes are those of a cloud that has both in one account, and placements the DNSTargets that its zones take.
	zoneTypes  []v1alpha1.ZoneType
	placements []placement
	// replaced is the provider whose work a backend for the device takes over, and firewall the Router that this needs.
	replaced *provider
	firewall *v1alpha1.Router
	// providerDomains are those of the provider's own filter.
	providerDomains []string
	// sidecar is the address in the pod at which the backend listens, if it runs there.
	sidecar string
	notes   []Note
}

func (t *translation) translate() {
	var err error
	if t.env, err = t.environment(t.Spec); err == nil {
		t.given, err = readSettings(t.Spec, t.env)
	}
	if err != nil {
		t.fail("", "%v", err)
		return
	}
	t.checkRepeats()
	t.spec = v1alpha1.DNSTargetSpec{DryRun: true, Select: &t.selection}
	if t.on("dry-run") {
		t.carry("dry-run", "dryRun; external-dns wrote nothing, so expect new records in the plan")
	}
	if t.release() == nil {
		t.toDo("The image's tag names no release, so the defaults of external-dns v0.22 are assumed; compare select.recordTypes with what yours manages.")
	}
	t.backend()
	t.sidecars()
	t.policy()
	t.registry()
	t.router()
	t.objects()
	t.nameTemplate()
	t.domains()
	t.recordTypes()
	t.targetNetworks()
	t.otherFlags()
}

// environment returns the variables of one of the pod's containers.
func (t *translation) environment(container corev1.Container) (migrate.Environment, error) {
	env, err := migrate.Container{Deployment: t.Deployment, Spec: container}.Environment(t.lookup)
	for name, value := range env {
		env[name] = withoutPlaceholder(value)
	}
	return env, err
}

// checkRepeats takes a flag that is repeated with the same value, since what is meant is clear.
func (t *translation) checkRepeats() {
	for _, name := range slices.Sorted(maps.Keys(t.given)) {
		if len(t.given[name]) > 1 && flags[name].shape != repeated {
			t.toDo("external-dns does not start with --%s given twice. Both say the same, so check only that this is the Deployment that runs.", name)
		}
	}
}

// otherFlags gives every flag that has no note yet the verdict of the table.
func (t *translation) otherFlags() {
	for _, name := range slices.Sorted(maps.Keys(t.given)) {
		flag, known := flags[name]
		switch {
		case slices.ContainsFunc(t.notes, func(note Note) bool { return note.Flag == name }):
		case !known && len(t.given[name]) > 0 && t.before("0.23.0"):
			t.note(NoEffect, name, "external-dns has no such flag, and ignores its "+variablePrefix+" variable")
		case !known:
			t.refuse(name, "this flag, or its "+variablePrefix+" variable, is unknown and may be a filter")
		case flag.verdict == NoEffect:
			t.note(NoEffect, name, flag.why)
		case flag.verdict == Carried, !t.uses(flag.needs),
			!slices.ContainsFunc(t.given[name], func(v migrate.Value) bool { return v.Unknown != nil || v.Text != flag.neutral }):
			t.note(NoEffect, name, "nothing changes in this set-up")
		case flag.verdict == Failed:
			t.refuse(name, flag.why)
		default:
			t.note(flag.verdict, name, flag.why)
		}
	}
}

// uses reports whether any of some sources or providers, or the txt registry, is in use. It is true for an empty list.
func (t *translation) uses(names string) bool {
	inUse := append(t.list("source"), t.text("provider"))
	if t.spec.Adopt != nil && t.spec.Adopt.ExternalDNS != nil {
		inUse = append(inUse, "txt")
	}
	return names == "" || slices.ContainsFunc(strings.Fields(names), func(name string) bool { return slices.Contains(inUse, name) })
}

// list returns a flag's values that are not empty. It is not for credentials.
func (t *translation) list(name string) []string {
	var texts []string
	for _, v := range t.given[name] {
		if v.Unknown != nil {
			t.fail(name, "its value is unknown: %v", v.Unknown)
		} else if v.Text != "" && !slices.Contains(texts, v.Text) {
			texts = append(texts, v.Text)
		}
	}
	return texts
}

func (t *translation) text(name string) string { return strings.Join(t.list(name), "") }

func (t *translation) on(name string) bool { return t.text(name) == "true" }

func (t *translation) duration(name string, otherwise time.Duration) time.Duration {
	text := t.text(name)
	if text == "" {
		return otherwise
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		t.fail(name, "%q is not a duration; write it in h, m and s, such as 300s", text)
	}
	return duration
}

// take returns a flag's text, and notes the field that it goes to.
func (t *translation) take(name, field string) string {
	text := t.text(name)
	if text != "" {
		t.carry(name, field)
	}
	return text
}

func (t *translation) note(verdict Verdict, flag, message string) {
	if note := (Note{verdict, flag, message}); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

func (t *translation) carry(flag, field string) {
	if _, given := t.given[flag]; given {
		t.note(Carried, flag, field)
	}
}

func (t *translation) toDo(format string, args ...any) {
	t.note(ToDo, "", fmt.Sprintf(format, args...))
}

// fail is for what leaves no DNSTarget to print.
func (t *translation) fail(flag, format string, args ...any) {
	t.note(Failed, flag, fmt.Sprintf(format, args...))
}

// refuse is for a loss that the user may accept. The caller goes on as if they had.
func (t *translation) refuse(flag, consequence string) {
	if slices.ContainsFunc(t.options.IgnoreFlags, func(name string) bool { return strings.TrimLeft(name, "-") == flag }) {
		t.note(NotCarried, flag, consequence+" (accepted with --ignore-flag)")
		return
	}
	t.fail(flag, "%s; to accept that, add --ignore-flag %s", consequence, flag)
}

func (t *translation) failed() bool {
	return slices.ContainsFunc(t.notes, func(note Note) bool { return note.Verdict == Failed })
}

// unresolved reports whether a flag's value is unknown, so that its absence need not be reported too.
func (t *translation) unresolved(name string) bool {
	return slices.ContainsFunc(t.given[name], func(v migrate.Value) bool { return v.Unknown != nil })
}

func (t *translation) result() Result {
	targets := t.targets()
	if t.firewall != nil {
		t.validate(t.firewall)
	}
	for _, target := range targets {
		t.validate(target)
	}
	if t.failed() {
		return Result{Deployment: t.String(), Notes: t.notes}
	}
	return Result{Deployment: t.String(), Target: targets[0], Further: targets[1:], Router: t.firewall, Values: t.values, Notes: t.notes}
}

func (t *translation) target() *v1alpha1.DNSTarget {
	return &v1alpha1.DNSTarget{TypeMeta: migrate.TypeMeta("DNSTarget"), ObjectMeta: metav1.ObjectMeta{Name: t.name}, Spec: *t.spec.DeepCopy()}
}

func (t *translation) validate(made runtime.Object) {
	if t.failed() {
		return
	}
	for _, fault := range migrate.Validate(made) {
		t.fail("", "%s", fault)
	}
}
