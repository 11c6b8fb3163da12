package ownership_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
)

// These texts are on users' backends, and must always read the same.
func TestStoredMarks(t *testing.T) {
	holders := []object.Ref{{Kind: "Ingress", Namespace: "default", Name: "app"}, {Kind: "Node", Name: "n1.lab"}}
	for text, mark := range map[string]ownership.Mark{
		"portico/v1 owner=homelab target=lan for=Ingress/default/app":                {Owner: "homelab", Target: "lan", Holders: holders[:1]},
		"portico/v1 owner=a target=b for=Ingress/default/app,Node/n1.lab proxy=kept": {Owner: "a", Target: "b", Holders: holders, KeepsProxy: true},
		"portico/v1 owner=a target=b for=Node/n1.lab under=wildcard id=0123abcd twin=4567cdef": {
			Owner: "a", Target: "b", Holders: holders[1:], UnderWildcard: true, By: "0123abcd", Twin: "4567cdef",
		},
	} {
		if mark.String() != text {
			t.Errorf("wrote %q, want %q", mark, text)
		}
		for _, stored := range []string{text, text + " name=x and a note for the owner, id=7"} {
			if got, err := ownership.ParseMark(stored); err != nil || !got.Equal(mark) {
				t.Errorf("%q gave %+v, %v", stored, got, err)
			}
		}
	}
	for text, want := range map[string]error{
		"created by kpc - do not edit":                    ownership.ErrNoMark,
		"portico/v2 owner=a target=b for=Ingress/a/b":     ownership.ErrUnreadableMark,
		"portico/v1 owner=a":                              ownership.ErrUnreadableMark,
		"portico/v1 owner=a target=b for=Ingress/a/b,Ing": ownership.ErrUnreadableMark,
	} {
		if _, err := ownership.ParseMark(text); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", text, err, want)
		}
	}
}

func TestLongHoldersStayDistinct(t *testing.T) {
	a := ownership.Holder(object.Ref{Kind: "Ingress", Name: strings.Repeat("x", 252) + "a"})
	b := ownership.Holder(object.Ref{Kind: "Ingress", Name: strings.Repeat("x", 252) + "b"})
	if a == b || len(a.Name) > 63 || ownership.Holder(a) != a {
		t.Fatalf("got %v and %v", a, b)
	}
}
