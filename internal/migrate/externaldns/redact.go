package externaldns

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/remote/redact"
)

// hostPort allows only digits after a colon, as anything else may be the password of user:password.
const hostPort = `(\[[\da-fA-F:.]+\]|[\w.-]*)(:\d+)?`

// Each provider has its own settings, so any of them may be a credential. Only those that are plainly none are printed.
var (
	secretName = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|auth|cred`)
	plainName  = regexp.MustCompile(`(?i)(^|[_-])(host|url|endpoint|server|address|port|level|format|filter|domains?|zones?|` +
		`ttl|timeout|interval|site|region|version|provider|source|registry|policy|tz)$`)
	// plainText leaves out a URL's user, path and query.
	plainText  = regexp.MustCompile(`^(https?://)?` + hostPort + `(,` + hostPort + `)*/?$`)
	switchText = regexp.MustCompile(`^((?i:true|false)|0|1)$`)
	// noText is nothing but references to variables.
	noText = regexp.MustCompile(`^(\$\([\w.-]+\))*$`)
	// flagName finds the flag at the start of an argument. After one dash, a value may follow with no sign.
	flagName = regexp.MustCompile(`^(--?[\w-]+=|--[\w-]+$|-\w$)`)
	program  = regexp.MustCompile(`^[\w./-]+$`)
)

func isPlain(name, text string) bool {
	return noText.MatchString(text) || switchText.MatchString(text) ||
		(plainName.MatchString(name) && !secretName.MatchString(name) && plainText.MatchString(text))
}

// redact replaces each of a container's literal values that may be a credential with a reference to a new Secret.
func (t *translation) redact(c *corev1.Container) {
	secret := migrate.Secret(t.options.Namespace, t.uniqueName(c.Name)+"-settings")
	var keys []string
	fromSecret := func(key, origin, text string) corev1.EnvVar {
		if podinfo.Reference.MatchString(text) {
			origin += ", with its $(...) and $$ replaced"
		}
		keys = append(keys, key+" ("+origin+")")
		return corev1.EnvVar{Name: key, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
			LocalObjectReference: corev1.LocalObjectReference{Name: secret.Name}, Key: key,
		}}}
	}
	for i, variable := range c.Env {
		if !isPlain(variable.Name, variable.Value) {
			c.Env[i] = fromSecret(variable.Name, "the variable", variable.Value)
		}
	}
	var position int
	var awaiting string // The flag that the next word may be the value of.
	var secretIsNext bool
	for _, words := range [][]string{c.Command, c.Args} {
		for i, word := range words {
			position++
			flag := flagName.FindString(word)
			// A password may look like a flag, or like a switch.
			isSecret := secretIsNext
			if isSecret {
				flag = ""
			}
			secretIsNext = strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && secretName.MatchString(word)
			name, text := awaiting, word[len(flag):]
			awaiting = ""
			if flag != "" {
				name = strings.TrimSuffix(flag, "=")
			}
			switch {
			case flag != "" && flag == name:
				awaiting = flag
			case noText.MatchString(text), !isSecret && isPlain(name, text), position == 1 && len(c.Command) > 0 && program.MatchString(word):
			default:
				key := fmt.Sprintf("ARGUMENT_%d", position)
				origin := strings.TrimSuffix(fmt.Sprintf("word %d of its command line, after %s", position, name), ", after ")
				c.Env = append(c.Env, fromSecret(key, origin, text))
				words[i] = flag + "$(" + key + ")"
			}
		}
	}
	if len(keys) > 0 {
		t.toDo("Create %s with these values of the container %s, which may be credentials: %s.", secret, c.Name, strings.Join(keys, ", "))
	}
	t.dropProbesAndHooks(c)
}

// dropProbesAndHooks removes the probes and hooks that have text of their own, as they cannot refer to a Secret.
func (t *translation) dropProbesAndHooks(c *corev1.Container) {
	dropped := c.Lifecycle != nil
	c.Lifecycle = nil
	for _, slot := range []**corev1.Probe{&c.StartupProbe, &c.LivenessProbe, &c.ReadinessProbe} {
		if probe := *slot; probe != nil &&
			(probe.Exec != nil || probe.HTTPGet != nil && (len(probe.HTTPGet.HTTPHeaders) > 0 || !redact.IsPlainPath(path.Join("/", probe.HTTPGet.Path)))) {
			*slot, dropped = nil, true
		}
	}
	if dropped {
		t.toDo("Copy by hand the hooks of the container %s, and its probes that have a command, headers, a query or an unusual path. "+
			"They may hold credentials.", c.Name)
	}
}
