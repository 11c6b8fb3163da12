package main

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	pulumi "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/portico-k8s/portico/charts"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/pulumi/schema"
)

type properties = map[string]pulumi.PropertySpec

var settings = properties{
	"kubeconfig": {TypeSpec: text, Secret: true, Description: "A kubeconfig, as its text or the path of its file. When left out, kubectl's is used."},
	"context":    {TypeSpec: text, Description: "The kubeconfig's context. When left out, its current one."},
}

func packageSpec() (pulumi.PackageSpec, error) {
	types := &converter{types: map[string]pulumi.ComplexTypeSpec{}}
	resources := map[string]pulumi.ResourceSpec{schema.Token("Secret"): secret()}
	crds, err := manifest.CRDs()
	if err != nil {
		return pulumi.PackageSpec{}, err
	}
	for _, crd := range crds {
		resources[schema.Token(crd.Spec.Names.Kind)] = kind(types, crd)
	}
	values, err := charts.Files.ReadFile("portico/values.schema.json")
	if err == nil {
		err = json.Unmarshal(values, &types.chart)
	}
	if err != nil {
		return pulumi.PackageSpec{}, err
	}
	resources[schema.Token("Installation")] = installation(types)

	// For an input that is declared secret, the TypeScript SDK turns "" into nothing, which means kubectl's cluster.
	// The provider makes it a secret itself.
	arguments := maps.Clone(settings)
	arguments["kubeconfig"] = pulumi.PropertySpec{TypeSpec: text, Description: settings["kubeconfig"].Description}

	return pulumi.PackageSpec{
		Name: schema.Name, Version: schema.Version, DisplayName: "Portico", License: "Apache-2.0",
		Description: "The way into a Kubernetes cluster: DNS names, routers, exposure policy, and ingress controllers that run " +
			"Traefik or the Kubernetes community's ingress-nginx, which is not F5's NGINX Ingress Controller.",
		Config: pulumi.ConfigSpec{Variables: settings},
		Provider: pulumi.ResourceSpec{
			ObjectTypeSpec:  pulumi.ObjectTypeSpec{Description: "Provider says which cluster holds the resources."},
			InputProperties: arguments,
		},
		Resources: resources, Types: types.types, Language: languages,
	}, errors.Join(types.faults...)
}

// resource has an output for each input, with its default filled in, and one for each thing that is observed.
func resource(description string, inputs, observed properties, required ...string) pulumi.ResourceSpec {
	outputs := maps.Clone(inputs)
	maps.Copy(outputs, observed)
	outputs["cluster"] = pulumi.PropertySpec{TypeSpec: text, Description: "The UID of the Namespace kube-system. In a cluster with another, the resource is not refreshed, updated or deleted."}
	return pulumi.ResourceSpec{
		ObjectTypeSpec:  pulumi.ObjectTypeSpec{Type: "object", Description: description, Properties: outputs, Required: slices.Sorted(maps.Keys(outputs))},
		InputProperties: inputs, RequiredInputs: required,
	}
}

func metadata() (inputs, observed properties) {
	inputs = properties{
		"name":        {TypeSpec: text, Description: "The object's name. When left out, the resource's own name, with no suffix."},
		"labels":      {TypeSpec: textMap, Description: "Labels of the object. Those that others set are left alone."},
		"annotations": {TypeSpec: textMap, Description: "Annotations of the object. Those that others set are left alone."},
	}
	return inputs, properties{"uid": {TypeSpec: text, Description: "The object's UID. A namesake with another UID is neither updated nor deleted."}}
}

func kind(types *converter, crd *apiextensionsv1.CustomResourceDefinition) pulumi.ResourceSpec {
	name, root := crd.Spec.Names.Kind, crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	inputs, observed := metadata()
	inputs["spec"] = types.property(name+"Spec", root.Properties["spec"])
	inputs["waitForReady"] = pulumi.PropertySpec{TypeSpec: boolean, Description: "Wait until the object is Ready. The default is true."}
	observed["status"] = types.property(name+"Status", root.Properties["status"])
	if name == "IngressController" {
		observed["address"] = pulumi.PropertySpec{TypeSpec: text, Description: "The first of status.addresses: an IP address or a host name. Empty while there is none."}
	}
	if len(root.Properties["spec"].Required) > 0 {
		return resource(root.Description, inputs, observed, "spec")
	}
	return resource(root.Description, inputs, observed)
}

func secret() pulumi.ResourceSpec {
	inputs, observed := metadata()
	inputs["namespace"] = pulumi.PropertySpec{TypeSpec: text, Description: `The operator's namespace. The default is "portico-system".`}
	inputs["data"] = pulumi.PropertySpec{TypeSpec: textMap, Secret: true, Description: "The credentials, as text that is not encoded."}
	return resource("Secret is a Kubernetes Secret for a secretRef to name.", inputs, observed, "data")
}

func installation(types *converter) pulumi.ResourceSpec {
	values := types.property("InstallationValues", *types.chart)
	values.Description = "The chart's values. image.repository and image.tag are required."
	return resource("Installation is Portico itself: the Helm release portico, of the chart that is built into the plugin.", properties{
		"namespace":         {TypeSpec: text, Description: `The operator's namespace. It is made if it is missing, and never deleted. The default is "portico-system".`},
		"values":            values,
		"waitForReady":      {TypeSpec: boolean, Description: "Wait until the operator's pods are available. The default is true."},
		"takeOwnership":     {TypeSpec: boolean, Description: "Take over CRDs and other objects of the chart that this release did not make."},
		"skipUninstallHook": {TypeSpec: boolean, Description: "Delete without the Job that takes Portico's finalizers off its objects, as when the image cannot run."},
	}, properties{
		"chartVersion":  {TypeSpec: text, Description: "The plugin's version, with a digest of its chart."},
		"firstDeployed": {TypeSpec: text, Description: "When the release was installed. A namesake from another time is neither upgraded nor deleted."},
		"status":        {TypeSpec: text, Description: "Helm's status of the release, such as deployed or failed."},
		"revision":      {TypeSpec: pulumi.TypeSpec{Type: "integer"}, Description: "Helm's revision of the release."},
	}, "values")
}
