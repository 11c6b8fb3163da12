package main

import (
	"fmt"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// krewPlugin is a manifest of krew, the installer of kubectl's plugins.
type krewPlugin struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     krewSpec          `json:"spec"`
}

type krewSpec struct {
	Version          string         `json:"version"`
	ShortDescription string         `json:"shortDescription"`
	Description      string         `json:"description"`
	Platforms        []krewPlatform `json:"platforms"`
}

type krewPlatform struct {
	Selector metav1.LabelSelector `json:"selector"`
	URI      string               `json:"uri"`
	SHA256   string               `json:"sha256"`
	Bin      string               `json:"bin"`
}

func (r *release) checkKrew() error {
	if r.downloadURL == "" {
		return nil
	}
	if parsed, err := url.Parse(r.downloadURL); err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return fmt.Errorf("DOWNLOAD_URL is %q; give the archives' folder, such as https://files.home.example/portico/v1.2.3", r.downloadURL)
	}
	if !strings.HasPrefix(r.version, "v") || !semanticVersion.MatchString(r.version) {
		return fmt.Errorf("VERSION is %q, and krew takes only one like v1.2.3; give that, or leave out DOWNLOAD_URL", r.version)
	}
	return nil
}

// krew returns the manifest and its archives. Those are not the ordinary ones, because krew refuses an archive that holds a link.
func (r *release) krew(binaries []binary, licence entry) (artifacts []artifact, err error) {
	plugin := krewPlugin{
		TypeMeta: metav1.TypeMeta{APIVersion: "krew.googlecontainertools.github.com/v1alpha2", Kind: "Plugin"},
		Metadata: metav1.ObjectMeta{Name: "portico"},
		Spec: krewSpec{
			Version: r.version, ShortDescription: "Check and explain the ways into a cluster",
			Description: "Finds faults in a cluster's DNS names, load balancers and routes, follows one request, and draws a map of all of them.",
		},
	}
	for _, built := range binaries {
		program := built.entries()[0]
		archive, err := built.pack(r.baseName("kubectl-portico", built), []entry{licence, program})
		if err != nil {
			return nil, err
		}
		artifacts = append(artifacts, archive)
		plugin.Spec.Platforms = append(plugin.Spec.Platforms, krewPlatform{
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{"os": built.system, "arch": built.architecture}},
			URI:      strings.TrimSuffix(r.downloadURL, "/") + "/" + archive.name, SHA256: archive.sum(), Bin: program.name,
		})
	}
	manifest, err := yaml.Marshal(plugin)
	return append(artifacts, artifact{"portico.yaml", manifest}), err // An index names the file after its plugin.
}
