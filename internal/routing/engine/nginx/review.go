package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const (
	oldPrefix = "ingress.kubernetes.io/"

	keySnippets       = "allow-snippet-annotations"
	keyRisk           = "annotations-risk-level"
	keyCrossNamespace = "allow-cross-namespace-resources"
)

var (
	// denies finds the directives by which a snippet keeps clients out.
	denies     = regexp.MustCompile(`\b(deny|auth_request|auth_basic|return\s+40[134])\b`)
	strictPath = regexp.MustCompile(`^(/[-._/a-zA-Z0-9]*)?$`)
)

// installed is a Setup with ingress-nginx's defaults. Release 1.9 switched snippets off, and 1.12 switched the other checks on.
type installed struct{ engine.Setup }

func (s installed) prefix() string {
	if own := s.Flags["annotations-prefix"]; own != "" {
		return own + "/"
	}
	return Prefix
}

// strict reads a switch whose safe value became the default in a release.
func (s installed) strict(written string, safe bool, minor int) bool {
	if s.NginxAnnotations || !s.Known {
		return false
	}
	if aSwitch.valid(written) {
		return IsOn(written) == safe
	}
	return podinfo.Since(s.Tag, 1, minor)
}

func (s installed) validates() bool {
	return s.strict(s.Flags["enable-annotation-validation"], true, 12)
}

// highestRisk returns an index of riskLevels. An unknown word counts as the lowest.
func (s installed) highestRisk() int {
	level := s.Settings[keyRisk]
	if level == "" && podinfo.Since(s.Tag, 1, 12) {
		level = "High"
	}
	if level == "" || !s.Known || s.NginxAnnotations || podinfo.Before(s.Tag, 1, 9) || strings.Contains(level, "$") {
		return len(riskLevels) - 1
	}
	return max(0, slices.IndexFunc(riskLevels, func(one string) bool { return strings.EqualFold(one, level) }))
}

func (s installed) read(ingress *networkingv1.Ingress) *Ingress {
	return &Ingress{Ingress: WithFlags(ingress, s.Flags)}
}

// review is that of one Ingress.
type review struct {
	installed
	engine.Faults

	ingress *Ingress
}

func (Engine) ReviewIngresses(setup engine.Setup, ingresses []*networkingv1.Ingress) (faults []engine.Fault) {
	var served []*Ingress
	written := map[*Ingress]*networkingv1.Ingress{}
	_, holders := Holders(traffic.Objects{Ingresses: ingresses}, Claims, setup.Holders)
	for _, ingress := range (traffic.Objects{Ingresses: ingresses}).OldestFirst() {
		r := &review{installed{setup}, engine.Faults{Ingress: ingress}, installed{setup}.read(ingress)}
		r.ingress.holders = holders
		for _, key := range slices.Sorted(maps.Keys(ingress.Annotations)) {
			r.annotation(key)
		}
		if !setup.Guessed {
			r.whole()
		}
		if !setup.Guessed && !slices.ContainsFunc(r.Found, func(fault engine.Fault) bool { return fault.Effect == engine.Rejected }) {
			served, written[r.ingress] = append(served, r.ingress), ingress
		}
		faults = append(faults, r.Found...)
	}
	return append(faults, reviewRules(setup, served, written)...)
}

func guards(name, value string) bool {
	if strings.HasSuffix(name, "-snippet") && name != "modsecurity-snippet" {
		return denies.MatchString(value)
	}
	return name == "auth-secret" || (IsAccessControl(name, value) && !slices.Contains([]string{"satisfy", "auth-tls-verify-depth"}, name))
}

// has reports whether an annotation is set, under either of its names.
func (r *review) has(name string) bool {
	return r.ingress.Get(name)+r.ingress.Get(strings.NewReplacer("whitelist", "allowlist", "allowlist", "whitelist").Replace(name)) != ""
}

func (r *review) annotation(key string) {
	prefix, name := engine.SplitKey(key)
	value := r.Ingress.Annotations[key]
	_, known := annotations[name]
	switch {
	case strings.TrimSpace(value) == "" || (prefix != r.prefix() && !r.isMeantForIt(prefix)):
	case known && prefix == r.prefix():
		if !r.Guessed {
			r.value(key, name, value)
		}
	case known && r.Guessed && prefix == oldPrefix:
	case known:
		r.unread(key, name, value)
	case replaced[name] != "":
		if !r.Guessed && (!r.NginxAnnotations || !IsAccessControl(name, value)) { // Portico gives Traefik both names of the deny-list.
			r.unread(key, replaced[name], value)
		}
	default:
		if meant := engine.Nearest(name, maps.Keys(annotations)); meant != "" && prefix != oldPrefix {
			r.unread(key, meant, value)
		} else if prefix == r.prefix() && !r.Guessed && podinfo.Since(r.Tag, 1, 12) { // Older releases had more.
			r.Add(engine.Ignored, key, "Remove it", "ingress-nginx has no annotation %s", key)
		}
	}
}

// isMeantForIt leaves a prefix that may be the value of an unseen --annotations-prefix.
func (r *review) isMeantForIt(prefix string) bool {
	named := strings.Contains(prefix, "nginx") && (strings.Contains(prefix, "kubernetes") || strings.Contains(prefix, "k8s"))
	return prefix == oldPrefix || (named && r.Known) || engine.Nearest(prefix, slices.Values([]string{Prefix})) != ""
}

// unread passes over a key that stands beside the right one, as in charts that serve several controllers.
func (r *review) unread(key, meant, value string) {
	if !r.has(meant) {
		r.Add(engine.IgnoredIf(guards(meant, value)), key, "Use `"+r.prefix()+meant+"`", "the controller does not read the annotation %s", key)
	}
}

func (r *review) value(key, name, value string) {
	rule, ignored := annotations[name], engine.IgnoredIf(guards(name, value))
	switch blocked := r.blockedWord(value); {
	case riskOf(name) > r.highestRisk():
		r.Add(engine.Rejected, key, r.allow(name), "ingress-nginx drops the Ingress: the risk of %s is %s, and %s allows only %s",
			name, riskLevels[riskOf(name)], keyRisk, riskLevels[r.highestRisk()])
	case strings.HasSuffix(name, "-snippet") && r.strict(r.Settings[keySnippets], false, 9):
		r.Add(ignored, key, r.allow(name), "ingress-nginx leaves %s out, and its webhook refuses it, because %s is off", name, keySnippets)
	case blocked != "":
		r.Add(engine.Rejected, key, "", "ingress-nginx drops the Ingress: %s has %q, which is in annotation-value-word-blocklist", name, blocked)
	case rule.valid != nil && !rule.valid(value):
		r.invalid(key, name, rule)
	case needs[name] != "" && !r.has(needs[name]) && (ignored == engine.GuardIgnored || !strings.HasPrefix(name, "auth-")):
		if name != "auth-secret" || !r.has("auth-url") {
			r.Add(ignored, key, "Add `"+r.prefix()+needs[name]+"`", "%s has no effect without %s", name, needs[name])
		}
	case name == "allowlist-source-range" && r.ingress.Get("whitelist-source-range") == "" && podinfo.Before(r.Tag, 1, 9):
		r.Add(ignored, key, "Use `whitelist-source-range`", "ingress-nginx reads %s only from release 1.9", name)
	}
}

func (r *review) allow(name string) string {
	settings := fmt.Sprintf("`%s: %s`", keyRisk, riskLevels[riskOf(name)])
	if strings.HasSuffix(name, "-snippet") {
		settings += " and `" + keySnippets + ": \"true\"`"
	}
	return "Do without it, or set " + settings + " in the controller's ConfigMap if you trust all who may write Ingresses"
}

func (r *review) blockedWord(value string) string {
	for word := range strings.SplitSeq(strings.TrimSpace(r.Settings["annotation-value-word-blocklist"]), ",") {
		if word != "" && strings.Contains(value, word) {
			return word
		}
	}
	return ""
}

// invalid never quotes the value, which may hold a token.
func (r *review) invalid(key, name string, rule syntax) {
	fix := "Write " + rule.words
	isText := slices.Contains([]string{"app-root", "rewrite-target", "auth-url", "permanent-redirect", "temporal-redirect"}, name)
	switch _, lenient := traffic.ParseRanges(r.ingress.Get(name)); {
	case slices.Contains(closesIngress, name):
		if !r.NginxAnnotations || !lenient {
			r.Add(engine.Rejected, key, fix, "every path answers 503, because %s is invalid", name)
		}
	case slices.Contains(dropsIngress, name) && r.validates():
		r.Add(engine.Rejected, key, fix, "ingress-nginx drops the Ingress, because %s is invalid", name)
	case name == "auth-type":
		r.Add(engine.Rejected, key, fix, "the Ingress is not served, because %s is invalid", name)
	case r.validates() || (!isText && name != "backend-protocol"):
		r.Add(engine.Ignored, key, fix, "%s has no effect, because its value is invalid", name)
	}
}

// whole judges what no single annotation decides.
func (r *review) whole() {
	if slices.ContainsFunc(r.Found, func(fault engine.Fault) bool { return fault.Effect == engine.Rejected }) {
		return
	}
	r.references()
	r.passthrough()
	if !r.NginxAnnotations && (&model{flags: r.Flags}).drops(r.ingress) && r.Known {
		r.Add(engine.Rejected, "", "", "ingress-nginx drops the Ingress for a path that --deep-inspect forbids, or a default backend under --disable-catch-all")
	}
	// A stored Ingress has passed the webhook, or is older than it.
	if r.Ingress.UID != "" || r.Flags["validating-webhook"] == "" || !r.strict(r.Settings["strict-validate-path-type"], true, 12) {
		return
	}
	for _, path := range traffic.Paths(r.Ingress) {
		if path.PathType != nil && *path.PathType != networkingv1.PathTypeImplementationSpecific && !strictPath.MatchString(path.Path) {
			r.Add(engine.Rejected, "", "Use the `pathType` ImplementationSpecific", "ingress-nginx's webhook refuses the path %s as %s", path.Path, *path.PathType)
		}
	}
}

func (r *review) references() {
	config := Config{keyCrossNamespace: fmt.Sprint(!r.strict(r.Settings[keyCrossNamespace], false, 12))}
	switch broken := Parse(config, traffic.Objects{Ingresses: []*networkingv1.Ingress{r.ingress.Ingress}, Partial: true})[0].Broken; broken {
	case Prefix + "auth-secret", Prefix + "auth-tls-secret":
		name := traffic.ShortCause(broken)
		r.Add(engine.Rejected, r.prefix()+name, "Name a Secret of the Ingress's own namespace, as "+r.Ingress.Namespace+"/NAME",
			"every request is refused, because %s is missing or malformed, or names another namespace", name)
	case Prefix + "auth-url":
		r.Add(engine.Rejected, r.prefix()+"auth-url", "Write a whole URL", "every path answers 503, because auth-url has no scheme or no host")
	}
}

func (r *review) passthrough() {
	if !r.ingress.On("ssl-passthrough") || !r.Known || r.NginxAnnotations {
		return
	}
	if !IsOn(r.Flags["enable-ssl-passthrough"]) {
		r.Add(engine.Ignored, r.prefix()+"ssl-passthrough", "Start the controller with `--enable-ssl-passthrough`, or remove the annotation",
			"ssl-passthrough has no effect without --enable-ssl-passthrough, so TLS ends at the controller")
		return
	}
	for _, name := range object.SplitList("allowlist-source-range whitelist-source-range denylist-source-range auth-type auth-url auth-tls-secret") {
		if r.ingress.Get(name) != "" {
			r.Add(engine.GuardIgnored, r.prefix()+name, "End TLS at the controller, or guard the application itself",
				"%s does not guard HTTPS, which ssl-passthrough hands to the pods unread", name)
		}
	}
}

// watched are the settings whose misspelling is reported. No other setting has a name close to one of them.
var watched = map[string]syntax{
	"whitelist-source-range": networks, "denylist-source-range": networks, "block-cidrs": networks, KeyTrustedRanges: networks,
	KeyProxyProtocol: aSwitch, KeyForwardedHeaders: aSwitch, "enable-real-ip": aSwitch, KeyForceRedirect: aSwitch, keySnippets: aSwitch,
	"enable-modsecurity": aSwitch, keyRisk: oneOf(riskLevels...), KeyGlobalAuth: {}, KeyProtocols: {}, KeyBodySize: {},
}

func (Engine) ReviewSettings(setup engine.Setup) []engine.Fault {
	var faults engine.Faults
	for _, key := range slices.Sorted(maps.Keys(setup.Settings)) {
		value := setup.Settings[key]
		rule, known := watched[key]
		meant := engine.Nearest(strings.Replace(cmp.Or(replaced[key], key), "allowlist", "whitelist", 1), maps.Keys(watched))
		_, lenient := traffic.ParseRanges(value)
		switch {
		case value == "" || meant == "" || (known && (rule.valid == nil || rule.valid(value))):
		case !known:
			if setup.Settings[meant] == "" && !strings.EqualFold(key, meant) {
				faults.Add(engine.IgnoredIf(restricts(accessSettings, meant, value)), key, "Use `"+meant+"`", "ingress-nginx has no setting %s", key)
			}
		case rule.words != networks.words:
			faults.Add(engine.Ignored, key, "Write "+rule.words, "the setting %s does not count as it is written", key)
		case !lenient && strings.Trim(value, "0123456789./, \n") == "": // nginx also takes some words.
			faults.Add(engine.Rejected, key, "Write "+rule.words, "nginx refuses its configuration, because the setting %s is invalid", key)
		}
	}
	return faults.Found
}
