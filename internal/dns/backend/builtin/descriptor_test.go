package builtin

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

func transferTarget(notify ...string) *v1alpha1.DNSTarget {
	return &v1alpha1.DNSTarget{Spec: v1alpha1.DNSTargetSpec{
		Domains: []string{"Bücher.Example."},
		Builtin: &v1alpha1.BuiltinBackend{Transfer: &v1alpha1.ZoneTransfer{
			TSIG: v1alpha1.TSIG{KeyName: "Transfer", SecretRef: v1alpha1.SecretRef{Name: "transfer-key"}}, Notify: notify,
		}},
	}}
}

// transferSecret is References with one Secret, transfer-key, whose key "secret" has this value.
type transferSecret string

func (s transferSecret) Credential(ref v1alpha1.SecretRef, key string) (string, error) {
	if ref.Name != "transfer-key" || key != "secret" {
		return "", errors.New("no such Secret or key")
	}
	return string(s), nil
}

func (transferSecret) Router(string) (*v1alpha1.Router, error) { return nil, errors.ErrUnsupported }

func (transferSecret) Endpoint(*v1alpha1.Router) (remote.Endpoint, error) {
	return remote.Endpoint{}, errors.ErrUnsupported
}

func TestTransferLeavesOutOnlyBadAddresses(t *testing.T) {
	bad := []string{"a:b:c", "ns2.example:70000", "ns2.example:", ":53", "192.0.2.300"}
	target := transferTarget(append(bad, "192.0.2.54", "ns2.example:5353", "2001:db8::54", "[2001:db8::55]", "[2001:db8::56]:54")...)
	got, err := TransferOf(&target.Spec, transferSecret(" a2V5\r\n"))
	want := &Transfer{
		Key:    Key{Name: "transfer.", Algorithm: "hmac-sha256.", Secret: "a2V5"},
		Zones:  []string{"xn--bcher-kva.example"},
		Notify: []string{"192.0.2.54:53", "ns2.example:5353", "[2001:db8::54]:53", "[2001:db8::55]:53", "[2001:db8::56]:54"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, address := range bad {
		if fault.ReasonOf(err) != fault.InvalidSpec || !strings.Contains(err.Error(), `"`+address+`"`) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestTransferNeedsAUsableKey(t *testing.T) {
	for _, data := range []string{"", " ", `secret "a2V5";`} {
		got, err := TransferOf(&transferTarget().Spec, transferSecret(data))
		if got != nil || fault.ReasonOf(err) != fault.InvalidSecret ||
			!strings.Contains(err.Error(), "transfer-key") || strings.Contains(err.Error(), "a2V5") {
			t.Errorf("%q: got %v, %v", data, got, err)
		}
	}
}

func TestTargetsThatOfferNoTransfer(t *testing.T) {
	dryRun := transferTarget()
	dryRun.Spec.DryRun = true
	for _, target := range []*v1alpha1.DNSTarget{{}, {Spec: v1alpha1.DNSTargetSpec{Builtin: &v1alpha1.BuiltinBackend{}}}, dryRun} {
		if got, err := TransferOf(&target.Spec, transferSecret("")); got != nil || err != nil {
			t.Errorf("%+v: got %v, %v", target.Spec, got, err)
		}
	}
}
