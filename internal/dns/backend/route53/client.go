package route53

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	callTimeout = 30 * time.Second
	zonesPath   = "2013-04-01/hostedzone"
	// These are the most that the API allows.
	zonesPerPage = "100"
	setsPerPage  = "300"
)

// client implements hosted.Client.
type client struct {
	config    Config
	api       *remote.Client
	identity  identity
	signer    *v4.Signer
	signedFor string
	// sent are the secret parts of the last request, which a server may repeat.
	sent []string
	// keepers has, by zone id, the service that made a zone, such as Cloud Map.
	keepers map[string]string
}

func newClient(config Config, transport http.RoundTripper) (*client, error) {
	address, signedFor := globalEndpoint(config.Region)
	if err := hosted.CheckOwnIdentity("route53", config.Endpoint, "AWS"); err != nil && config.AccessKeyID == "" {
		return nil, err
	}
	if config.Endpoint == "" && address == "" {
		return nil, fault.New(fault.InvalidSpec, "Portico knows no endpoint for the region %s; set route53.endpoint", config.Region)
	}
	api, err := remote.NewClient(remote.Config{URL: cmp.Or(config.Endpoint, address), Timeout: callTimeout, Transport: transport})
	if err != nil {
		return nil, err
	}
	c := &client{
		config: config, identity: identity{config: config, transport: transport},
		signer: v4.NewSigner(), signedFor: signedFor, keepers: map[string]string{},
	}
	c.api = api.WithSigner(c.sign)
	return c, nil
}

func (c *client) sign(request *http.Request, body []byte) error {
	key, err := c.identity.retrieve(request.Context())
	if err != nil {
		return err
	}
	if c.signer.SignHTTP(request.Context(), key, request, fmt.Sprintf("%x", sha256.Sum256(body)), "route53", c.signedFor, time.Now()) != nil {
		return fault.New(fault.InvalidSecret, "a call to %s cannot be signed; check the credentials", c.api.Host())
	}
	_, signature, _ := strings.Cut(request.Header.Get("Authorization"), "Signature=")
	c.sent = []string{key.SessionToken, key.SecretAccessKey, signature, key.AccessKeyID}
	return nil
}

// get makes a call that only reads. action is its name in IAM.
func (c *client) get(ctx context.Context, action, path string, query url.Values, into any) error {
	reply, err := c.api.Get(ctx, path, query)
	if err != nil {
		return err
	}
	return c.decode(reply, action, into)
}

func (c *client) decode(reply remote.Reply, action string, into any) error {
	if reply.Status != http.StatusOK {
		return c.failure(reply, action)
	}
	if xml.Unmarshal(reply.Body, into) != nil {
		return c.badReply(action)
	}
	return nil
}

// nextPage makes sure that a list which has been cut short is never taken for whole.
func (c *client) nextPage(action string, truncated *bool, next string) (string, error) {
	switch {
	case truncated == nil || (*truncated && next == ""):
		return "", c.badReply(action)
	case *truncated:
		return next, nil
	}
	return "", nil
}

func (c *client) Zones(ctx context.Context, page string) (zones []backend.HostedZone, next string, err error) {
	const action = "ListHostedZones"
	var listed struct {
		XMLName xml.Name `xml:"ListHostedZonesResponse"`
		Zones   []struct {
			ID      string `xml:"Id"`
			Name    string
			Private bool   `xml:"Config>PrivateZone"`
			Keeper  string `xml:"LinkedService>ServicePrincipal"`
		} `xml:"HostedZones>HostedZone"`
		IsTruncated *bool
		NextMarker  string
	}
	query := url.Values{"maxitems": {zonesPerPage}}
	if page != "" {
		query.Set("marker", page)
	}
	if err := c.get(ctx, action, zonesPath, query, &listed); err != nil {
		return nil, "", err
	}
	for _, z := range listed.Zones {
		id := strings.TrimPrefix(z.ID, "/hostedzone/")
		if z.Private == c.config.Private && (len(c.config.ZoneIDs) == 0 || slices.Contains(c.config.ZoneIDs, id)) {
			zones = append(zones, backend.HostedZone{Name: foldName(z.Name), ID: id})
			c.keepers[id] = z.Keeper
		}
	}
	next, err = c.nextPage(action, listed.IsTruncated, listed.NextMarker)
	return zones, next, err
}

func (c *client) cuts(zone backend.HostedZone) record.Cuts {
	if keeper := c.keepers[zone.ID]; keeper != "" {
		return record.Cuts{zone.Name: fmt.Sprintf("the hosted zone %s belongs to %.64s, and only that may edit it; use another name", zone.Name, keeper)}
	}
	return nil
}

func setsPath(zone backend.HostedZone) string {
	return zonesPath + "/" + url.PathEscape(zone.ID) + "/rrset"
}

// RecordSets takes a page as the query that says where it begins.
func (c *client) RecordSets(ctx context.Context, zone backend.HostedZone, page string) (sets []hosted.RecordSet[recordSet], next string, err error) {
	const action = "ListResourceRecordSets"
	var listed struct {
		XMLName                                              xml.Name    `xml:"ListResourceRecordSetsResponse"`
		Sets                                                 []recordSet `xml:"ResourceRecordSets>ResourceRecordSet"`
		IsTruncated                                          *bool
		NextRecordName, NextRecordType, NextRecordIdentifier string
	}
	query, _ := url.ParseQuery(page) // It was encoded below.
	query.Set("maxitems", setsPerPage)
	if err := c.get(ctx, action, setsPath(zone), query, &listed); err != nil {
		return nil, "", err
	}
	for _, set := range listed.Sets {
		sets = append(sets, set.stored())
	}
	start := url.Values{}
	for key, value := range map[string]string{"name": listed.NextRecordName, "type": listed.NextRecordType, "identifier": listed.NextRecordIdentifier} {
		if value != "" {
			start.Set(key, value)
		}
	}
	next, err = c.nextPage(action, listed.IsTruncated, start.Encode())
	return sets, next, err
}
