package externaldns

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

func (t *translation) policy() {
	t.spec.Policy = v1alpha1.PolicyUpsertOnly
	policy := t.text("policy")
	if policy == "" && !t.unresolved("policy") {
		if t.release() != nil && !t.before("0.22.0") {
			t.fail("policy", "external-dns does not start without it since v0.22; add it")
		}
		policy = "sync" // The default of every release that has one.
	}
	switch policy {
	case "":
	case "sync":
		if t.spec.RFC2136 != nil && !t.transfersZones() {
			t.note(NotCarried, "policy", "external-dns never removed a record without --rfc2136-axfr, so the policy is UpsertOnly")
			return
		}
		t.spec.Policy = v1alpha1.PolicySync
		t.carry("policy", "policy")
	case "upsert-only":
		t.carry("policy", "policy")
	case "create-only":
		t.refuse("policy", "Portico has no create-only, and with UpsertOnly it would update existing records")
	default:
		t.fail("policy", "%q is not sync, upsert-only or create-only", policy)
	}
}

const defaultOwnerID = "default"

var illegalInOwner = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

func (t *translation) registry() {
	id := cmp.Or(t.text("txt-owner-id"), defaultOwnerID)
	t.owner(id)
	t.spec.Adopt = &v1alpha1.Adoption{Unmarked: v1alpha1.AdoptUnmarkedIfIdentical}
	switch registry := t.text("registry"); registry {
	case "", "txt":
		if t.spec.Pihole != nil {
			t.carry("registry", "adopt.unmarked, since Pi-hole stores no TXT records")
			return
		}
		t.carry("registry", "adopt.externalDNS")
		t.spec.Adopt.ExternalDNS = t.txtRegistry(id)
		if t.spec.Router == nil { // A provider cannot always store external-dns's marks on a router.
			t.spec.Adopt.Unmarked = ""
		}
	case "noop":
		t.carry("registry", "adopt.unmarked; a record that says something else, or that nothing claims, is left alone")
		if t.spec.Webhook != nil {
			t.toDo("For pfSense and OPNsense, import with --router, which needs no provider.")
		}
	default:
		t.refuse("registry", "Portico cannot read owners from the "+registry+" registry, and would adopt any unmarked record that says what it would write")
	}
}

func (t *translation) owner(id string) {
	owner := t.options.Owner
	if owner == "" {
		owner = strings.Trim(illegalInOwner.ReplaceAllString(id, "-"), "._-")
		owner = strings.TrimRight(owner[:min(len(owner), maxNameLength)], "._-")
		t.carry("txt-owner-id", "owner")
		switch owner {
		case "":
			t.fail("txt-owner-id", "no owner can be made from %q; give one with --owner", id)
		case defaultOwnerID:
			t.toDo("The owner is %q and cannot be changed later. If another cluster writes to these domains, import again with --owner.", owner)
		}
	}
	t.spec.Owner = v1alpha1.Owner(owner)
}

func (t *translation) txtRegistry(id string) *v1alpha1.ExternalDNSAdoption {
	if given := t.given["txt-owner-id"]; len(given) > 0 && given[0].Empty() {
		t.fail("txt-owner-id", "external-dns does not start when it is empty; give it a value")
	}
	t.carry("txt-owner-id", "adopt.externalDNS.owner")
	adoption := &v1alpha1.ExternalDNSAdoption{
		Owner:               id,
		Prefix:              t.take("txt-prefix", "adopt.externalDNS.prefix"),
		Suffix:              t.take("txt-suffix", "adopt.externalDNS.suffix"),
		WildcardReplacement: t.take("txt-wildcard-replacement", "adopt.externalDNS.wildcardReplacement"),
	}
	// The key decrypts owner records also while encryption is off.
	if key, given := t.credential("txt-encrypt-aes-key"); given {
		adoption.SecretRef = &v1alpha1.SecretRef{}
		t.useSecret(adoption.SecretRef, "key", key, "the value of --txt-encrypt-aes-key")
		t.carry("txt-encrypt-aes-key", "adopt.externalDNS.secretRef")
		t.carry("txt-encrypt-enabled", "adopt.externalDNS.secretRef; Portico's own marks are not encrypted")
	} else if t.on("txt-encrypt-enabled") {
		t.fail("txt-encrypt-enabled", "it needs --txt-encrypt-aes-key, which is not given")
	}
	return adoption
}
