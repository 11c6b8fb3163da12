// Package files fills an inventory, and a catalog, from manifests.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Contents is what some manifests hold for Portico.
type Contents struct {
	Catalog *catalog.Catalog
	// Errors name the files and objects that could not be read. While there are any, the rest is incomplete.
	Errors []error

	namespace string
	objects   map[object.Kind][]inventory.Object
	secrets   map[string]map[string][]byte
}

// Load sorts the objects by kind. Secrets count if they are in namespace, or name none.
func Load(set manifest.Set, namespace string) *Contents {
	c := &Contents{
		Errors: set.Errors, namespace: namespace,
		objects: map[object.Kind][]inventory.Object{}, secrets: map[string]map[string][]byte{},
	}
	c.Catalog = catalog.New(nil, nil, c.secret)
	for kind := range inventory.Kinds {
		c.objects[kind] = nil
	}
	for _, written := range set.Objects {
		if err := c.add(written); err != nil {
			c.Errors = append(c.Errors, err)
		}
	}
	if len(c.Errors) == 0 { // Otherwise a missing Namespace may have labels after all.
		c.implyNamespaces()
	}
	return c
}

// RequireTargets fails if there is nothing to do, which most likely means a wrong path or a broken file.
func (c *Contents) RequireTargets(paths []string) error {
	switch {
	case len(c.Catalog.Targets) > 0:
		return nil
	case len(c.Errors) > 0:
		return errors.Join(c.Errors...)
	}
	return fmt.Errorf("there is no DNSTarget in %s; add one, or give its file with another -f", strings.Join(paths, ", "))
}

// Retain takes from an earlier load the Portico objects and Secrets that a broken file may be hiding.
func (c *Contents) Retain(earlier *Contents) {
	if earlier == nil || len(c.Errors) == 0 {
		return
	}
	fillIn(c.Catalog.Targets, earlier.Catalog.Targets)
	fillIn(c.Catalog.Routers, earlier.Catalog.Routers)
	fillIn(c.secrets, earlier.secrets)
}

func fillIn[T any](current, earlier map[string]T) {
	for name, item := range earlier {
		if _, ok := current[name]; !ok {
			current[name] = item
		}
	}
}

// Fill replaces everything in the inventory, in one step.
func (c *Contents) Fill(inv *inventory.Inventory) {
	status := inventory.Status{Knowledge: inventory.Known}
	if err := errors.Join(c.Errors...); err != nil {
		status = inventory.Status{Knowledge: inventory.Incomplete, Cause: strings.ReplaceAll(err.Error(), "\n", "; ")}
	}
	inv.Replace(status, c.objects)
}

func (c *Contents) add(written manifest.Object) error {
	switch written.GVK {
	case v1alpha1.GroupVersion.WithKind("DNSTarget"):
		target := &v1alpha1.DNSTarget{}
		if err := written.Decode(target); err != nil {
			return err
		}
		target.DeletionTimestamp = nil // A dump of a cluster is no order to remove records.
		c.Catalog.Targets[target.Name] = target
	case v1alpha1.GroupVersion.WithKind("Router"):
		firewall := &v1alpha1.Router{}
		if err := written.Decode(firewall); err != nil {
			return err
		}
		c.Catalog.Routers[firewall.Name] = firewall
	case corev1.SchemeGroupVersion.WithKind("Secret"):
		return c.addSecret(written)
	default:
		return c.addSource(written)
	}
	return nil
}

func (c *Contents) addSecret(written manifest.Object) error {
	if cmp.Or(written.Namespace, c.namespace) != c.namespace {
		return nil
	}
	var secret corev1.Secret
	if err := written.Decode(&secret); err != nil {
		return err
	}
	c.secrets[secret.Name] = secret.Data
	return nil
}

func (c *Contents) secret(name string) (map[string][]byte, error) {
	data, ok := c.secrets[name]
	if !ok {
		return nil, fmt.Errorf("the files have no Secret %s in the namespace %s, or without a namespace; add it", name, c.namespace)
	}
	return data, nil
}

func (c *Contents) addSource(written manifest.Object) error {
	kind := object.Kind(written.GVK.Kind)
	info, ok := inventory.Kinds[kind]
	if !ok || (written.GVK.Group != info.Resource.Group && written.GVK.Group != "extensions") {
		return nil
	}
	if want := info.Resource.GroupVersion(); written.GVK.Group != want.Group || !slices.Contains(info.Versions, written.GVK.Version) {
		return written.Errorf("apiVersion %s is not supported; use %s", written.GVK.GroupVersion(), want)
	}
	if written.Name == "" {
		return written.Errorf("metadata.name is needed, since ownership marks name the object")
	}
	full := info.New()
	if err := written.Decode(full); err != nil {
		return err
	}
	meta := full.(metav1.Object)
	if meta.SetNamespace(""); info.Namespaced {
		meta.SetNamespace(cmp.Or(written.Namespace, metav1.NamespaceDefault))
	}
	if kind == object.Namespace {
		labelWithName(meta)
	}
	if err := checkIdentity(meta); err != nil {
		return written.Errorf("%w", err)
	}
	c.objects[kind] = append(c.objects[kind], info.Reduce(full))
	return nil
}

// implyNamespaces adds the namespaces that objects are in but no file defines.
func (c *Contents) implyNamespaces() {
	present := map[string]bool{"": true}
	for _, namespace := range c.objects[object.Namespace] {
		present[namespace.Metadata().Ref.Name] = true
	}
	var implied []inventory.Object
	for _, objects := range c.objects {
		for _, member := range objects {
			if name := member.Metadata().Ref.Namespace; !present[name] {
				present[name] = true
				namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
				labelWithName(namespace)
				implied = append(implied, inventory.Kinds[object.Namespace].Reduce(namespace))
			}
		}
	}
	c.objects[object.Namespace] = append(c.objects[object.Namespace], implied...)
}
