package nginx

import (
	"cmp"
	"crypto/x509"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Prefix starts the key of each of ingress-nginx's annotations.
const Prefix = "nginx.ingress.kubernetes.io/"

// The keys of a Secret that ingress-nginx reads for its guards.
const (
	UsersKey = "auth"
	CAKey    = "ca.crt"
	CRLKey   = "ca.crl"
)

// Ingress is one with its annotations as ingress-nginx reads them, over the defaults of its Config.
type Ingress struct {
	*networkingv1.Ingress

	// Broken is the key of an annotation that is malformed or names a missing object. Every path then answers 503.
	Broken string
	// Allow and Deny are the source ranges. AllowedBy and DeniedBy name the annotation or the setting that they come from.
	Allow, Deny         []netip.Prefix
	AllowedBy, DeniedBy string
	// Users is nil without auth-type.
	Users *Users
	// AuthURL is the service that is asked about each request, and AuthBy names where it comes from.
	AuthURL, AuthBy string
	// SignIn is where a client goes whom that service does not know.
	SignIn string
	// AuthHeaders are those that the backend gets from that service's answer, and never from the client.
	AuthHeaders []string
	// AnyGuard says that the allow-list, a password or a session is enough alone.
	AnyGuard bool
	// ClientCA is nil without auth-tls-secret. It holds for the whole host.
	ClientCA *ClientCA

	// Redirect is the URL to which every request is sent, and RedirectBy the annotation's key.
	Redirect, RedirectBy string
	// MaxBodyBytes is 0 for no limit.
	MaxBodyBytes int64

	holders map[string]string
}

// Users are those of basic or digest authentication.
type Users struct {
	Secret string
	Digest bool
	// Lines are as in an htpasswd or htdigest file.
	Lines []string
}

// ClientCA says which certificates clients must show.
type ClientCA struct {
	Secret string
	// Mode is on, off, optional or optional_no_ca.
	Mode string
	PEM  string
	// Revokes says that the Secret has a list of revoked certificates.
	Revokes bool
	// Broken says that the Secret is missing or holds no CA, which closes the host.
	Broken bool
}

// Get returns an annotation. The name has no prefix.
func (i *Ingress) Get(name string) string { return strings.TrimSpace(i.Annotations[Prefix+name]) }

// On reports whether an annotation is set and true.
func (i *Ingress) On(name string) bool { return IsOn(i.Get(name)) }

// switched returns an annotation's switch, or else the setting of the same name.
func (i *Ingress) switched(name string, config Config) (on bool, by string) {
	if on, valid := parseSwitch(i.Get(name)); valid {
		return on, Prefix + name
	}
	return IsOn(config.Get(name)), name
}

// String returns NAMESPACE/NAME, or nothing for nil.
func (i *Ingress) String() string {
	if i == nil {
		return ""
	}
	return traffic.NameOf(i.Ingress)
}

// Parse reads the Ingresses, and returns them with the oldest first.
func Parse(config Config, objects traffic.Objects) (parsed []*Ingress) {
	for _, ingress := range objects.OldestFirst() {
		p := parser{&Ingress{Ingress: ingress, holders: objects.Holders}, config, objects}
		p.Allow, p.AllowedBy = p.ranges("whitelist-source-range", "allowlist-source-range", "whitelist-source-range")
		p.Deny, p.DeniedBy = p.ranges("denylist-source-range", "denylist-source-range")
		if p.Allow == nil && p.Deny == nil { // nginx inherits these only into a location that has no list of its own.
			p.Deny, p.DeniedBy = config.Ranges("block-cidrs"), "block-cidrs"
		}
		p.users()
		p.authURL()
		p.clientCA()
		p.AnyGuard = p.Get("satisfy") == "any"
		for _, name := range []string{"permanent-redirect", "temporal-redirect"} {
			if target := p.Get(name); target != "" {
				p.Redirect, p.RedirectBy = target, Prefix+name
			}
		}
		var valid bool
		if p.MaxBodyBytes, valid = ParseSize(p.Get("proxy-body-size")); !valid {
			p.MaxBodyBytes, _ = ParseSize(config.Get("proxy-body-size"))
		}
		parsed = append(parsed, p.Ingress)
	}
	return parsed
}

// References returns the Secrets and the ConfigMap that an Ingress's annotations name, each as NAMESPACE/NAME.
func References(ingress *networkingv1.Ingress) (secrets []string, configMap string) {
	annotated := Ingress{Ingress: ingress}
	for _, name := range []string{"auth-secret", "auth-tls-secret", "proxy-ssl-secret"} {
		if secret := annotated.Reference(name); secret != "" {
			secrets = append(secrets, secret)
		}
	}
	return secrets, annotated.Reference("custom-headers")
}

var reference = regexp.MustCompile(`^([a-z0-9-]+/)?[a-z0-9][a-z0-9.-]*$`)

// Reference returns the object that an annotation names, as NAMESPACE/NAME. It is empty if the annotation is missing or malformed.
func (i *Ingress) Reference(annotation string) string {
	switch name := i.Get(annotation); {
	case !reference.MatchString(name):
		return ""
	case strings.Contains(name, "/"):
		return name
	case annotation == "auth-secret": // Only this one may leave the namespace out.
		return i.Namespace + "/" + name
	}
	return ""
}

// MayUse reports whether the Ingress may refer to an object.
func (i *Ingress) MayUse(name string, config Config) bool {
	return name != "" && (strings.HasPrefix(name, i.Namespace+"/") || IsOn(config.Get("allow-cross-namespace-resources")))
}

type parser struct {
	*Ingress
	config  Config
	objects traffic.Objects
}

func (p parser) breaks(annotation string) { p.Broken = cmp.Or(p.Broken, Prefix+annotation) }

// ranges reads the first of the annotations that is set, or else the setting.
func (p parser) ranges(setting string, annotations ...string) (ranges []netip.Prefix, by string) {
	list, by := p.config.Get(setting), setting
	if at := slices.IndexFunc(annotations, func(name string) bool { return p.Get(name) != "" }); at >= 0 {
		list, by = p.Get(annotations[at]), Prefix+annotations[at]
	}
	ranges, valid := traffic.ParseRanges(list)
	if !valid || (list != "" && ranges == nil) {
		p.Broken = cmp.Or(p.Broken, by)
	}
	return ranges, by
}

// secret returns nil data for a Secret that is only taken to exist.
func (p parser) secret(annotation string) (name string, data map[string][]byte, usable bool) {
	name = p.Reference(annotation)
	data, found := p.objects.Secrets[name]
	if found && data == nil {
		data = map[string][]byte{}
	}
	return name, data, p.MayUse(name, p.config) && (found || p.objects.Partial)
}

func (p parser) users() {
	kind := p.Get("auth-type")
	if kind == "" {
		return
	}
	name, data, usable := p.secret("auth-secret")
	p.Users = &Users{Secret: name, Digest: kind == "digest"}
	switch file, hasFile := data[UsersKey]; {
	case kind != "basic" && kind != "digest":
		p.breaks("auth-type")
	case !usable:
		p.breaks("auth-secret")
	case p.Get("auth-secret-type") == "auth-map":
		for _, user := range slices.Sorted(maps.Keys(data)) {
			p.Users.Lines = append(p.Users.Lines, user+":"+strings.TrimSpace(string(data[user])))
		}
	case !hasFile && data != nil:
		p.breaks("auth-secret")
	default:
		for line := range strings.Lines(string(file)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				p.Users.Lines = append(p.Users.Lines, line)
			}
		}
	}
}

func (p parser) authURL() {
	if own := p.Get("auth-url"); own != "" {
		p.AuthURL, p.AuthBy, p.SignIn = own, Prefix+"auth-url", p.Get("auth-signin")
		p.AuthHeaders = headerNames(p.Get("auth-response-headers"))
		if parsed, err := url.Parse(own); err != nil || parsed.Scheme == "" || parsed.Host == "" {
			p.breaks("auth-url")
		}
	} else if enabled, err := strconv.ParseBool(p.Get("enable-global-auth")); enabled || err != nil {
		p.AuthURL, p.AuthBy, p.SignIn = p.config.Get(KeyGlobalAuth), KeyGlobalAuth, p.config.Get(KeyGlobalSignIn)
		p.AuthHeaders = headerNames(p.config.Get(KeyGlobalAuthHeaders))
	}
}

var headerName = regexp.MustCompile(`^[a-z0-9_-]+$`)

// headerNames returns the valid names of a list, in lower case.
func headerNames(list string) (names []string) {
	for _, name := range object.SplitList(strings.ToLower(list)) {
		if headerName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

func (p parser) clientCA() {
	if p.Get("auth-tls-secret") == "" {
		return
	}
	name, data, usable := p.secret("auth-tls-secret")
	_, revokes := data[CRLKey]
	p.ClientCA = &ClientCA{Secret: name, Mode: p.Get("auth-tls-verify-client"), PEM: string(data[CAKey]), Revokes: revokes}
	if !slices.Contains([]string{"off", "optional", "optional_no_ca"}, p.ClientCA.Mode) {
		p.ClientCA.Mode = "on"
	}
	if !usable || (data != nil && !x509.NewCertPool().AppendCertsFromPEM(data[CAKey])) {
		p.ClientCA.Broken = true
		p.breaks("auth-tls-secret")
	}
}
