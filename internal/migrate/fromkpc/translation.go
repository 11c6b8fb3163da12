package fromkpc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// translation converts one installation. It goes on after most failures, so that one run shows them all.
type translation struct {
	installation

	source  Source
	options Options
	env     migrate.Environment
	// home says where the configuration and the store are.
	home v1alpha1.KPCAdoption
	// adoption is nil if kpc is known to have made nothing.
	adoption *v1alpha1.KPCAdoption
	store    *kpc.Store
	// storeErr is why the store could not be read.
	storeErr error
	// sections are those of the configuration that were opened.
	sections []*section
	plugins  *section
	router   v1alpha1.RouterSpec
	// secretKeys says what goes into the Router's Secret.
	secretKeys []string
	notes      migrate.Notes
}

// result validates the objects that translate returned.
func (t *translation) result(objects []runtime.Object) Result {
	for _, object := range objects {
		if len(t.notes.Failures) == 0 {
			t.notes.Failures = migrate.Validate(object)
		}
	}
	if len(t.notes.Failures) > 0 {
		return Result{Deployment: t.String(), Notes: migrate.Notes{Failures: t.notes.Failures}}
	}
	return Result{Deployment: t.String(), Router: t.name, Objects: objects, Notes: t.notes}
}

func (t *translation) translate() []runtime.Object {
	config := t.read()
	if config == nil {
		return nil
	}
	if !config.on("enabled") {
		t.toDo("kpc's configuration does not have enabled: true, so it does nothing now. These objects do what it would do.")
	}
	t.owner(config.text("controller-id"))
	t.plugins = config.section("plugins")
	t.router.PfSense, t.router.DryRun = t.endpoint(), true
	t.haproxy()
	t.bgp()
	if t.router.UsesPackages() {
		t.toDo("Install Portico's chart with parts.router.enabled=true.")
		if t.adoption != nil {
			t.router.Adopt = &v1alpha1.RouterAdoption{KPC: t.adoption}
		}
	}
	targets := t.targets()
	if len(targets) == 0 && !t.router.UsesPackages() {
		t.notCarried("No plugin is enabled that has an equivalent, so the Router only logs in.")
	}
	t.reportUnread()
	t.notes.ToDo = slices.Insert(t.notes.ToDo, 0,
		fmt.Sprintf("Create %s with these keys: %s.", migrate.Secret(t.options.Namespace, t.name), strings.Join(t.secretKeys, "; ")))
	t.toDo("Apply this, and read `portico plan`. Then stop kpc with `kubectl -n %s scale deployment %s --replicas=0`, and take out dryRun.",
		t.Deployment.Namespace, t.Deployment.Name)

	router := &v1alpha1.Router{TypeMeta: migrate.TypeMeta("Router"), ObjectMeta: metav1.ObjectMeta{Name: t.name}, Spec: t.router}
	return slices.Concat([]runtime.Object{router}, targets, t.rbac())
}

// read loads the variables and the store, and returns the configuration, or nil after a failure.
func (t *translation) read() *section {
	var err error
	if t.Deployment.Namespace == "" {
		t.fail("Its manifest has no namespace, so Portico could not tell whether it still runs; give that with --release-namespace.")
	} else if t.env, err = t.Environment(t.source.Lookup); err != nil {
		t.fail("%v.", err)
	}
	t.home = v1alpha1.KPCAdoption{
		Name: cmp.Or(t.variable("CONTROLLER_NAME"), kpc.DefaultName), Namespace: cmp.Or(t.variable("CONTROLLER_NAMESPACE"), kpc.DefaultNamespace),
	}
	if len(t.notes.Failures) > 0 {
		return nil
	}
	if t.Deployment.Namespace != t.home.Namespace {
		t.home.DeploymentNamespace = t.Deployment.Namespace
	}
	t.readStore()
	return t.readConfig(migrate.ConfigMap(t.home.Namespace, t.home.Name+"-config"))
}

func (t *translation) readStore() {
	t.store, t.adoption = &kpc.Store{}, &t.home
	from := migrate.ConfigMap(t.home.Namespace, kpc.StoreName(t.home))
	data, err := t.source.Lookup(from)
	switch {
	case errors.Is(err, migrate.ErrAbsent):
		t.adoption = nil
		t.notCarried("kpc's store, %s, does not exist, so nothing is adopted and nothing waits for kpc to stop.", from)
	case err != nil:
		t.storeErr = err
		t.notCarried("Domains and trusted namespaces may be missing, since kpc's store, %s, cannot be read: %v.", from, err)
	default:
		if store, err := kpc.ParseStore(data); err != nil {
			t.fail("kpc's store, %s: %v.", from, err)
		} else {
			t.store = store
		}
	}
}

// variable returns the value of an environment variable. It is not for credentials.
func (t *translation) variable(name string) string {
	if err := t.env[name].Unknown; err != nil {
		t.fail("%s is unknown: %v.", name, err)
	}
	return t.env[name].Text
}

// owner prefers controller-id, with which new frontends get the names that kpc would give.
func (t *translation) owner(id string) {
	t.router.Owner = v1alpha1.Owner(cmp.Or(t.options.Owner, id))
	if t.router.Owner == "" {
		t.fail("It has no controller-id; name this cluster with --owner.")
	} else if t.options.Owner == "" {
		// kpc does not use controller-id for ownership, so two clusters may have the same one.
		t.toDo("The owner %s is kpc's controller-id. If another cluster has the same, import with --owner, or both report SharedOwner.", id)
	}
}

// plugin returns a plugin's settings, or nil if it is off. made counts its entries in the store.
func (t *translation) plugin(id string, made int) *section {
	settings := t.plugins.section(id)
	if settings.on("enabled") {
		return settings
	}
	settings.ignoreRest()
	if made > 0 {
		t.notCarried("%s is not enabled, so what it left on the firewall stays as it is (%d in the store).", id, made)
	}
	return nil
}

func (t *translation) toDo(format string, args ...any) { migrate.Note(&t.notes.ToDo, format, args...) }

// notCarried notes a loss that widens no access.
func (t *translation) notCarried(format string, args ...any) {
	migrate.Note(&t.notes.NotCarried, format, args...)
}

// fail is for what leaves no objects to print.
func (t *translation) fail(format string, args ...any) {
	migrate.Note(&t.notes.Failures, format, args...)
}

// refuse is for a loss that the user may accept. The caller goes on as if they had.
func (t *translation) refuse(key, consequence string) {
	if slices.Contains(t.options.Accept, key) {
		t.notCarried("%s: %s (accepted).", key, consequence)
	} else {
		t.fail("%s: %s. To accept that, add --accept %s", key, consequence, key)
	}
}

// abbreviate lists the first few of a set.
func abbreviate(names []string) string { return reconcile.Abbreviate(migrate.SortedSet(names), 5) }
