package migrate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

// Value is an argument or a variable, as far as it is known outside the pod.
type Value struct {
	Text string
	// Unknown says why Text cannot be trusted.
	Unknown error
	// Secret and Key say where the value is stored, if it is the whole of one key of a Secret.
	Secret, Key string
}

// Empty reports whether the value is known to be empty.
func (v Value) Empty() bool { return v.Text == "" && v.Unknown == nil }

// Environment is a container's variables.
type Environment map[string]Value

// Container is one container of a Deployment.
type Container struct {
	Deployment *appsv1.Deployment
	Spec       corev1.Container
}

// String returns the Deployment's NAMESPACE/NAME.
func (c Container) String() string { return Qualified(c.Deployment.Namespace, c.Deployment.Name) }

// ID tells the container from all others in a cluster.
func (c Container) ID() string { return c.String() + "/" + c.Spec.Name }

// Environment follows the kubelet: envFrom first, then env, and the later definition wins.
func (c Container) Environment(lookup Lookup) (Environment, error) {
	env := Environment{}
	for _, from := range c.Spec.EnvFrom {
		var store Store
		var optional *bool
		switch {
		case from.SecretRef != nil:
			store, optional = Secret(c.Deployment.Namespace, from.SecretRef.Name), from.SecretRef.Optional
		case from.ConfigMapRef != nil:
			store, optional = ConfigMap(c.Deployment.Namespace, from.ConfigMapRef.Name), from.ConfigMapRef.Optional
		default:
			continue
		}
		data, err := lookup(store)
		if err != nil && !absentAndOptional(err, optional) {
			return nil, fmt.Errorf("envFrom can change any setting, and %s cannot be read: %w", store, err)
		}
		for key, text := range data {
			env[from.Prefix+key] = stored(store, key, text, nil)
		}
	}
	for _, variable := range c.Spec.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = env.Expand(variable.Value)
		} else if resolved, set := c.valueFrom(variable, lookup); set {
			env[variable.Name] = resolved
		}
	}
	return env, nil
}

func absentAndOptional(err error, optional *bool) bool {
	return errors.Is(err, ErrAbsent) && optional != nil && *optional
}

func stored(s Store, key, text string, unknown error) Value {
	if s.IsSecret() {
		return Value{Text: text, Unknown: unknown, Secret: s.Name, Key: key}
	}
	return Value{Text: text, Unknown: unknown}
}

func (c Container) valueFrom(variable corev1.EnvVar, lookup Lookup) (resolved Value, set bool) {
	namespace, from := c.Deployment.Namespace, variable.ValueFrom
	switch {
	case from.SecretKeyRef != nil:
		return readKey(lookup, Secret(namespace, from.SecretKeyRef.Name), from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		return readKey(lookup, ConfigMap(namespace, from.ConfigMapKeyRef.Name), from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	case from.FieldRef != nil:
		if text := c.podField(from.FieldRef.FieldPath); text != "" {
			return Value{Text: text}, true
		}
	}
	return Value{Unknown: fmt.Errorf("only a running pod knows the variable %s; write its value into a copy of the Deployment, "+
		"and give that with -f", variable.Name)}, true
}

// Key returns one key of a Store.
func (l Lookup) Key(s Store, key string) Value {
	value, _ := readKey(l, s, key, nil)
	return value
}

func readKey(lookup Lookup, s Store, key string, optional *bool) (resolved Value, set bool) {
	data, err := lookup(s)
	text, found := data[key]
	if err == nil && !found {
		err = ErrAbsent
	}
	if err != nil {
		return stored(s, key, "", fmt.Errorf("the key %s of %s cannot be read: %w", key, s, err)), !absentAndOptional(err, optional)
	}
	return stored(s, key, text, nil), true
}

func (c Container) podField(fieldPath string) string {
	pod := c.Deployment.Spec.Template
	field, key, _ := strings.Cut(strings.TrimSuffix(fieldPath, "']"), "['")
	return map[string]string{
		"metadata.namespace":      c.Deployment.Namespace,
		"metadata.labels":         pod.Labels[key],
		"metadata.annotations":    pod.Annotations[key],
		"spec.serviceAccountName": pod.Spec.ServiceAccountName,
	}[field]
}

// Expand replaces $(NAME) and $$ as the kubelet does. A name that the container does not define
// is unknown rather than literal, because the kubelet adds variables for Services.
func (e Environment) Expand(text string) Value {
	var expanded Value
	expanded.Text = podinfo.Reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		variable, defined := e[match[2:len(match)-1]]
		if !defined {
			variable.Unknown = fmt.Errorf("it refers to %s, which the container does not define first", match)
		}
		if match == text {
			expanded.Secret, expanded.Key = variable.Secret, variable.Key
		}
		if expanded.Unknown == nil {
			expanded.Unknown = variable.Unknown
		}
		return variable.Text
	})
	return expanded
}

// Mounted returns the key of a Secret that a file in the container shows, or the zero value.
func (c Container) Mounted(file string) Value {
	for _, mount := range c.Spec.VolumeMounts {
		inside, below := strings.CutPrefix(path.Clean(file)+"/", path.Clean(mount.MountPath)+"/")
		volumes := c.Deployment.Spec.Template.Spec.Volumes
		at := slices.IndexFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		if !below || at < 0 || volumes[at].Secret == nil {
			continue
		}
		secret, name := volumes[at].Secret, path.Join(mount.SubPath, inside)
		if len(secret.Items) == 0 && !strings.Contains(name, "/") {
			return Value{Secret: secret.SecretName, Key: name}
		}
		for _, item := range secret.Items {
			if item.Path == name {
				return Value{Secret: secret.SecretName, Key: item.Key}
			}
		}
	}
	return Value{}
}
