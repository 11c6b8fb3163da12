// Package route53 publishes to the hosted zones of Amazon Route 53. Package hosted does all that is not particular to its API.
//
// The A and AAAA alias records of a name are read and written as one CNAME set with AliasRecord.
package route53

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// writeInterval leaves most of the account's five calls a second to others.
const writeInterval = time.Second

// regionForm keeps the process's own identity at STS. The region is part of that host's name, and sts.s3.amazonaws.com is somebody's bucket.
var regionForm = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+){1,2}-[0-9]+$`)

// Descriptor is the backend of spec.route53.
var Descriptor = backend.Descriptor{
	Field:    "route53",
	Zone:     backend.LooseZone,
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.Route53 != nil },
	Resolve:  resolve,
	Place:    place,
	Variants: []backend.Variant{{Name: "Route 53", Page: "route53.md", Marks: "TXT", Capabilities: capabilities(false)}},
}

func capabilities(private bool) record.Capabilities {
	can := rdata.Capabilities()
	_, can.AliasRecords = serviceZones()
	if private { // Route 53 refuses an alias record for CloudFront there.
		can.AliasRecords = slices.DeleteFunc(slices.Clone(can.AliasRecords), func(domain string) bool { return domain == cloudFrontDomain })
	}
	can.SetLimits = record.SetLimits{Values: maxRecordsPerSet, QuotedValue: maxValue, QuotedText: maxText}
	return can
}

// Config says which zones to use, and how to reach them.
type Config struct {
	Private bool
	ZoneIDs []string
	// Endpoint is empty for AWS's own.
	Region, Endpoint, RoleARN string
	// Without these, the process's own identity is used.
	AccessKeyID, SecretAccessKey string
}

func resolve(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
	field := spec.Route53
	config := Config{
		Private: field.ZoneType == v1alpha1.ZonePrivate, ZoneIDs: field.ZoneIDs,
		Region: regionOf(field), Endpoint: string(field.Endpoint), RoleARN: field.RoleARN,
	}
	if field.SecretRef == nil {
		if field.Region != "" && !regionForm.MatchString(field.Region) {
			return nil, fault.New(fault.InvalidSpec, "route53.region is %q; give one of AWS's regions, such as eu-west-1, or leave it out", field.Region)
		}
		return config, nil
	}
	var idErr, secretErr error
	config.AccessKeyID, idErr = keyIn(references, *field.SecretRef, "accessKeyID")
	config.SecretAccessKey, secretErr = keyIn(references, *field.SecretRef, "secretAccessKey")
	return config, cmp.Or(idErr, secretErr)
}

// keyIn never returns an empty key, which would stand for the process's own identity.
func keyIn(references backend.References, ref v1alpha1.SecretRef, key string) (string, error) {
	value, err := references.Credential(ref, key)
	value = strings.TrimSpace(value)
	if err == nil && (value == "" || strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' })) {
		return "", fault.New(fault.InvalidSecret, "%s in Secret %s is not one word of ASCII; store the key alone", key, ref.Name)
	}
	return value, err
}

func regionOf(field *v1alpha1.Route53Backend) string {
	return cmp.Or(field.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
}

// place counts the role and the Secret, since each may lead to another account.
func place(spec *v1alpha1.DNSTargetSpec, _ backend.References) string {
	field := spec.Route53
	address, _ := globalEndpoint(regionOf(field))
	words := []string{remote.FoldURL(cmp.Or(string(field.Endpoint), address)), string(cmp.Or(field.ZoneType, v1alpha1.ZonePublic))}
	switch {
	case len(field.ZoneIDs) > 0:
		words = append(words, slices.Sorted(slices.Values(field.ZoneIDs))...)
	case field.RoleARN != "":
		account, _, _ := strings.Cut(field.RoleARN, ":role/")
		words = append(words, account)
	case field.SecretRef != nil:
		words = append(words, field.SecretRef.Name, field.SecretRef.Keys["accessKeyID"])
	}
	return strings.Join(words, " ")
}

// globalEndpoint returns the one endpoint of a region's partition, and the region for which its calls are signed.
func globalEndpoint(region string) (address, signedFor string) {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "https://route53.amazonaws.com.cn", "cn-northwest-1"
	case strings.HasPrefix(region, "us-gov-"):
		return "https://route53.us-gov.amazonaws.com", "us-gov-west-1"
	case strings.HasPrefix(region, "eusc-"):
		return "https://route53.amazonaws.eu", "eusc-de-east-1"
	case strings.Contains(region, "-iso"):
		return "", region
	}
	return "https://route53.amazonaws.com", "us-east-1"
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	opened, err := newClient(c, env.Transport)
	if err != nil {
		return nil, err
	}
	zones := "the account's public hosted zones"
	if c.Private {
		zones = "the account's private hosted zones"
	}
	if len(c.ZoneIDs) > 0 {
		zones += " in zoneIDs"
	}
	return hosted.New(hosted.API[recordSet]{
		Client: opened, Traits: backend.Traits{Capabilities: capabilities(c.Private), WriteInterval: writeInterval},
		Size: size, Limit: maxCharacters, Native: plainSet, Cuts: opened.cuts, Zones: zones, Field: "route53",
	}, scope), nil
}
