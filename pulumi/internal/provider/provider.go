// Package provider manages Portico's installation, its credentials and its objects for Pulumi.
//
// A resource's outputs hold what was last applied, with the defaults filled in. Diffs and patches start from them and
// not from the old inputs, which Pulumi sets back when an update was written but timed out.
package provider

import (
	"context"
	"encoding/json"
	"maps"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/pulumi/schema"
)

// Engine shows messages beside a resource.
type Engine interface {
	Log(ctx context.Context, severity diag.Severity, urn resource.URN, message string) error
	LogStatus(ctx context.Context, severity diag.Severity, urn resource.URN, message string) error
}

// Provider serves one configuration, and so one cluster.
type Provider struct {
	plugin.UnimplementedProvider

	engine   Engine
	types    map[string]*resourceType
	settings fields
	// cancelled ends when the user interrupts Pulumi.
	cancelled context.Context
	cancel    context.CancelFunc
}

// resourceType joins a resource's part of the schema to its behaviour.
type resourceType struct {
	behaviour `json:"-"`

	Inputs  map[resource.PropertyKey]property `json:"inputProperties"`
	Outputs map[resource.PropertyKey]property `json:"properties"`
}

type property struct {
	Type   string `json:"type"`
	Secret bool   `json:"secret"`
}

// New returns a provider that is yet to be configured.
func New(engine Engine) (*Provider, error) {
	var declared struct {
		Resources map[string]*resourceType `json:"resources"`
	}
	if err := json.Unmarshal(schema.JSON, &declared); err != nil {
		return nil, err
	}
	crds, err := manifest.CRDs()
	if err != nil {
		return nil, err
	}
	release, err := newInstallation(crds)
	if err != nil {
		return nil, err
	}
	behaviours := map[string]behaviour{schema.Token("Installation"): release, schema.Token("Secret"): newSecret()}
	for _, crd := range crds {
		if behaviours[schema.Token(crd.Spec.Names.Kind)], err = newKind(crd); err != nil {
			return nil, err
		}
	}
	for token, declaration := range declared.Resources {
		declaration.behaviour = behaviours[token]
	}
	p := &Provider{engine: engine, types: declared.Resources}
	p.cancelled, p.cancel = context.WithCancel(context.Background())
	return p, nil
}

func (p *Provider) GetPluginInfo(context.Context) (plugin.PluginInfo, error) {
	version, err := semver.Parse(schema.Version)
	return plugin.PluginInfo{Version: &version}, err
}

func (p *Provider) GetSchema(context.Context, plugin.GetSchemaRequest) (plugin.GetSchemaResponse, error) {
	return plugin.GetSchemaResponse{Schema: schema.JSON}, nil
}

func (p *Provider) SignalCancellation(context.Context) error {
	p.cancel()
	return nil
}

func (p *Provider) CheckConfig(_ context.Context, request plugin.CheckConfigRequest) (plugin.CheckConfigResponse, error) {
	response := plugin.CheckConfigResponse{Properties: maps.Clone(request.News)}
	for key, value := range plainFields(request.News) {
		text, isText := value.(string)
		reason := ""
		switch {
		case key == "version" || key == "pluginDownloadURL" || strings.HasPrefix(key, "__"): // Pulumi's own.
		case key != "kubeconfig" && key != "context":
			reason = "there is no such setting; the provider has kubeconfig and context"
		case !isUnknown(value) && (!isText || strings.TrimSpace(text) == ""):
			// Falling back to kubectl's cluster would deploy to the wrong one.
			reason = "must be text that is not empty; leave it out to use kubectl's"
		}
		if reason != "" {
			response.Failures = append(response.Failures, plugin.CheckFailure{Property: resource.PropertyKey(key), Reason: reason})
		}
	}
	if kubeconfig, ok := request.News["kubeconfig"]; ok {
		response.Properties["kubeconfig"] = makeSecret(kubeconfig)
	}
	return response, nil
}

// DiffConfig never asks for replacement: new credentials or a new endpoint seldom mean a new cluster, and replacing
// the provider would delete every load balancer.
func (p *Provider) DiffConfig(_ context.Context, request plugin.DiffConfigRequest) (plugin.DiffConfigResponse, error) {
	result := plugin.DiffResult{Changes: plugin.DiffNone}
	for _, key := range []resource.PropertyKey{"context", "kubeconfig", "version"} {
		if !request.OldInputs[key].DeepEquals(request.NewInputs[key]) {
			result.Changes, result.ChangedKeys = plugin.DiffSome, append(result.ChangedKeys, key)
		}
	}
	return result, nil
}

// Configure does not connect, since at preview the cluster may not exist yet.
// While a setting is unknown, Pulumi calls neither this nor any resource's method.
func (p *Provider) Configure(_ context.Context, request plugin.ConfigureRequest) (plugin.ConfigureResponse, error) {
	p.settings = plainFields(request.Inputs)
	return plugin.ConfigureResponse{}, nil
}
