// Package config holds the DNSTargets, the Routers and their Secrets, from a cluster or from files.
package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// Snapshot is the configuration at one moment. Its objects have their defaults, and are never changed.
type Snapshot struct {
	Targets map[string]*v1alpha1.DNSTarget
	Routers map[string]*v1alpha1.Router
	// Partial says that there may be more DNSTargets elsewhere, as beside the files that a command is given.
	Partial bool
	// Namespace is the operator's.
	Namespace string
	// Secret returns the data of a Secret in the operator's namespace.
	Secret func(name string) (map[string][]byte, error)

	// routersErr is why a Router that is not among Routers may exist all the same.
	routersErr error
	secretUIDs map[string]string
	// secrets and secretsErr are what From found.
	secrets    map[string]map[string][]byte
	secretsErr error
}

// SameReferences reports whether two snapshots that From took of one store have the same Routers and Secrets.
func (c *Snapshot) SameReferences(other *Snapshot) bool {
	return maps.Equal(c.Routers, other.Routers) && maps.Equal(c.secretUIDs, other.secretUIDs) && reflect.DeepEqual(c.secrets, other.secrets) &&
		reflect.DeepEqual(c.routersErr, other.routersErr) && reflect.DeepEqual(c.secretsErr, other.secretsErr)
}

// SortedTargets returns the DNSTargets in order of name.
func (c *Snapshot) SortedTargets() []*v1alpha1.DNSTarget {
	return slices.SortedFunc(maps.Values(c.Targets), func(a, b *v1alpha1.DNSTarget) int { return strings.Compare(a.Name, b.Name) })
}

// PackageRouters returns the Routers that have haproxy or bgp, in order of name.
func (c *Snapshot) PackageRouters() []*v1alpha1.Router {
	routers := slices.SortedFunc(maps.Values(c.Routers), func(a, b *v1alpha1.Router) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(routers, func(firewall *v1alpha1.Router) bool { return !firewall.Spec.UsesPackages() })
}

// Credential returns one value of a Secret, which must be there.
func (c *Snapshot) Credential(ref v1alpha1.SecretRef, key string) (string, error) {
	return c.credential(ref, key, true)
}

// credential ignores final line ends, which `echo` and editors add unasked.
func (c *Snapshot) credential(ref v1alpha1.SecretRef, key string, required bool) (string, error) {
	data, err := c.Secret(ref.Name)
	if err != nil {
		return "", &fault.Error{Reason: fault.InvalidSecret, Err: err}
	}
	if renamed, ok := ref.Keys[key]; ok {
		key, required = renamed, true
	}
	value := strings.TrimRight(string(data[key]), "\r\n")
	if value == "" && required {
		return "", fault.New(fault.InvalidSecret, "Secret %s has no value for the key %q (its keys are %q); add it, or name another in secretRef.keys",
			ref.Name, key, slices.Sorted(maps.Keys(data)))
	}
	return value, nil
}

// Router returns a Router by name.
func (c *Snapshot) Router(name string) (*v1alpha1.Router, error) {
	return c.RouterAt("spec.router.name", name)
}

// RouterAt returns the Router that a field names.
func (c *Snapshot) RouterAt(field, name string) (*v1alpha1.Router, error) {
	switch found := c.Routers[name]; {
	case found != nil:
		return found, nil
	case c.routersErr != nil:
		return nil, &fault.Error{Reason: fault.RouterNotFound, Err: c.routersErr}
	}
	return nil, fault.New(fault.RouterNotFound, "there is no Router named %s; create it, or correct %s", name, field)
}

// Endpoint returns all that is needed to call a firewall.
func (c *Snapshot) Endpoint(firewall *v1alpha1.Router) (remote.Endpoint, error) {
	spec := firewall.Spec.Endpoint()
	endpoint := remote.Endpoint{Timeout: spec.Timeout.Duration, Secret: spec.SecretRef.Name, SecretUID: c.secretUIDs[spec.SecretRef.Name]}
	for _, key := range slices.Sorted(maps.Values(spec.SecretRef.Keys)) { // One Secret may hold several logins.
		endpoint.Secret += "/" + key
	}
	if spec.TLS != nil {
		endpoint.Fingerprint, endpoint.InsecureSkipVerify = spec.TLS.Fingerprint, spec.TLS.InsecureSkipVerify
	}
	var err error
	if endpoint.URL, err = remote.WithSecretPath(spec.URL, spec.URLPathSecretRef, c.Credential); err != nil {
		return remote.Endpoint{}, err
	}
	if endpoint.Username, endpoint.Password, err = c.login(&firewall.Spec); err != nil {
		return remote.Endpoint{}, err
	}
	authority, err := c.credential(spec.SecretRef, "ca.crt", false)
	if err != nil {
		return remote.Endpoint{}, err
	}
	if authority != "" {
		endpoint.CA = []byte(authority)
	}
	return endpoint, nil
}

// login returns the two halves of a firewall's HTTP Basic login.
func (c *Snapshot) login(spec *v1alpha1.RouterSpec) (username, password string, err error) {
	ref := spec.Endpoint().SecretRef
	if spec.OPNsense != nil {
		if username, err = c.Credential(ref, "apiKey"); err != nil {
			return "", "", err
		}
		password, err = c.Credential(ref, "apiSecret")
		return username, password, err
	}
	if password, err = c.Credential(ref, "password"); err != nil {
		return "", "", err
	}
	username, err = c.credential(ref, "username", false)
	return username, password, err
}
