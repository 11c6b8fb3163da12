package fromkpc

import (
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/router/bgp"
)

const (
	noOpenBGPD = "pfSense dropped OpenBGPD in 2.5, and Portico keeps neighbours in FRR only"
	// bgpPasswordKey is in the Router's Secret.
	bgpPasswordKey = "bgp-password"
)

// secretField finds a template's fields that must not be printed, such as OpenBGPD's md5sigpass and md5sigkey.
var secretField = regexp.MustCompile(`pass(word|wd|phrase|$)|secret|key`)

func (t *translation) bgp() {
	settings := t.plugin(kpc.PluginBGP, len(t.store.FRRNeighbors)+len(t.store.OpenBGPDNeighbors))
	if settings == nil {
		return
	}
	switch implementation := settings.text("bgp-implementation"); implementation {
	case "frr":
		t.router.BGP = t.frr(settings)
		if len(t.store.OpenBGPDNeighbors) > 0 {
			t.notCarried("%s: %s, so those that kpc once made in OpenBGPD stay as they are.", kpc.PluginBGP, noOpenBGPD)
		}
		return
	case "openbgp":
		t.notCarried("%s: %s. kpc's stay as they are, and no longer follow the nodes; move to the package frr, "+
			"and add bgp to the Router.", kpc.PluginBGP, noOpenBGPD)
	default:
		t.notCarried("%s: kpc knows only frr and openbgp, and does nothing with %q.", settings.key("bgp-implementation"), implementation)
	}
	settings.ignoreRest()
}

func (t *translation) frr(settings *section) *v1alpha1.RouterBGP {
	settings.take("configMap") // kpc has not read it since it follows the nodes.
	spec := &v1alpha1.RouterBGP{
		NodeSelector:      settings.labelSelector("nodeLabelSelector"),
		NodeFieldSelector: settings.fieldSelector("nodeFieldSelector").String(),
		Template:          map[string]string{},
	}
	options := settings.section("options")
	options.take("openbgp")
	template := options.section("frr").section("template")
	var password string
	for _, name := range template.names() {
		value, field := string(template.unread[name]), strings.ToLower(name)
		switch {
		case field == "peer" || field == "descr": // kpc overwrites both.
		case value == "true":
			t.notCarried(`%s: a bare yes, on or true leaves a field empty, which means off; to switch it on, `+
				`write "on" in the Router's bgp.template.`, template.key(name))
		case isSet(template.unread[name]) && strings.ContainsAny(value[:1], "[{"):
			t.refuse(template.key(name), "a Router's template holds no tables, so new neighbours would lack this one")
		case field == "peergroup":
			spec.PeerGroup = template.text(name)
		case field == "password":
			password = template.text(name)
		case field != "password_type" && secretField.MatchString(field):
			if template.on(name) {
				t.refuse(template.key(name), "it may be a credential, which a Router's template must not hold, so new neighbours would lack it")
			}
		case isSet(template.unread[name]) || field == "sendcommunity": // That one has a default to override.
			spec.Template[field] = template.text(name)
		}
	}
	template.ignoreRest()
	if password != "" {
		spec.PasswordSecretRef = &v1alpha1.SecretRef{Name: t.name, Keys: map[string]string{"password": bgpPasswordKey}}
		t.needKey(bgpPasswordKey, template.key("password")+" in kpc's configuration")
		if spec.Template["password_type"] == "" {
			spec.Template["password_type"] = "" // Portico's default would switch the password on, and break the sessions.
			t.toDo("%s is not set, so FRR does not use the BGP password. "+
				"It stays that way until you take password_type out of the template.", template.key("password_type"))
		}
	}
	if _, err := bgp.Compile(spec, password); err != nil {
		t.fail("%s would not work: %v.", kpc.PluginBGP, err)
	}
	return spec
}
