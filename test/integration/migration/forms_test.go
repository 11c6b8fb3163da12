//go:build integration

package migration_test

// sealedMark is the owner homelab, as external-dns v0.22 encrypts it with aesKey.
const (
	aesKey     = "0123456789abcdef0123456789abcdef"
	sealedMark = "EEqYhsZVQ9iiStg9iFmYwHsi9nhvZirD89LPgfizsbmpauV8f7K/P3kl0YriqnHSY" +
		"IYIeyeWBI1s1CbkQz2/THGNP0BQbV4bEYMddFJkySZJFj8jSmWJPtnoE9kVxRmab6brahCkk1VpO3RFNQG9/m1PP2VtUTo="
	plainMark = "heritage=external-dns,external-dns/owner=homelab,external-dns/resource=ingress/apps/app"
)

// form is one way in which external-dns marks its records.
type form struct {
	name string
	args []string
	// marks are the names of the TXT records within the zone, for the names of addRecords.
	marks []string
	// marksApex is false where the mark for the zone's apex would lie outside the zone.
	marksApex bool
	// past forms are those that current releases no longer write.
	past      bool
	encrypted bool
	// domains narrow the DNSTarget after the import.
	domains []string
}

var defaultMarks = []string{"a-app", "aaaa-app", "cname-www", "a-*.apps", "a-gone"}

var forms = []form{
	{name: "default", marks: defaultMarks},
	{name: "prefix", args: []string{"--txt-prefix=K8s."}, marks: []string{"k8s.a-app", "k8s.aaaa-app", "k8s.cname-www", "k8s.a-*.apps", "k8s.a-gone"}},
	{name: "suffix", args: []string{"--txt-suffix=-own"}, marks: []string{"a-app-own", "aaaa-app-own", "cname-www-own", "a-*-own.apps", "a-gone-own"}},
	{
		name: "type in the prefix, and the apex", args: []string{"--txt-prefix=_%{record_type}.", "--txt-wildcard-replacement=any"},
		marks: []string{"_a.app", "_aaaa.app", "_cname.www", "_a.any.apps", "_a.gone", "_a"}, marksApex: true,
	},
	{name: "type in the suffix", args: []string{"--txt-suffix=-%{record_type}"}, marks: []string{"app-a", "app-aaaa", "www-cname", "*-a.apps", "gone-a"}},
	{name: "wildcard replacement", args: []string{"--txt-wildcard-replacement=any"}, marks: []string{"a-app", "aaaa-app", "cname-www", "a-any.apps", "a-gone"}},
	{name: "encrypted", args: []string{"--txt-encrypt-enabled", "--txt-encrypt-aes-key=$(AES_KEY)"}, marks: defaultMarks, encrypted: true},
	{name: "marks outside the domains", marks: defaultMarks, domains: []string{"app." + zone, "www." + zone, "apps." + zone, "gone." + zone, "theirs." + zone}},
	{
		name: "no type", args: []string{"--txt-prefix=k8s."}, past: true,
		marks: []string{"k8s.app", "k8s.aaaa-app", "k8s.www", "k8s.*.apps", "k8s.gone", "k8s"}, marksApex: true,
	},
	{name: "with and without a type", past: true, marks: append([]string{"app", "*.apps", "gone", "@"}, defaultMarks...), marksApex: true},
}
