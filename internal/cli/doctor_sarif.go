package cli

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/version"
)

// sarifView is a report whose JSON form is SARIF.
type sarifView struct{ doctorView }

func (v sarifView) MarshalJSON() ([]byte, error) { return json.Marshal(sarifOf(v.Report)) }

// sarifLog is as much of SARIF 2.1.0 as a report needs.
type sarifLog struct {
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID               doctor.Code `json:"id"`
	ShortDescription sarifText   `json:"shortDescription"`
	Help             sarifText   `json:"help"`
	Defaults         struct {
		Level reconcile.Severity `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotification struct {
	Level   reconcile.Severity `json:"level"`
	Message sarifText          `json:"message"`
}

type sarifResult struct {
	RuleID    doctor.Code        `json:"ruleId"`
	Level     reconcile.Severity `json:"level"`
	Message   sarifText          `json:"message"`
	Locations []sarifLocation    `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
	} `json:"physicalLocation,omitzero"`
	Logical []sarifLogicalLocation `json:"logicalLocations"`
}

type sarifLogicalLocation struct {
	Name string `json:"fullyQualifiedName"`
	Kind string `json:"kind"`
}

// sarifEscaper keeps users' text from reading as a SARIF link or placeholder.
var sarifEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifOf(report doctor.Report) sarifLog {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "portico", Version: version.String()}
	for _, entry := range doctor.Catalogue {
		rule := sarifRule{ID: entry.Code, ShortDescription: sarifText{entry.Cause + "."}, Help: sarifText{entry.Fix + "."}}
		rule.Defaults.Level = entry.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
	}
	for _, finding := range report.Findings {
		location := sarifLocation{Logical: []sarifLogicalLocation{{finding.Object, "resource"}}}
		location.Physical.Artifact.URI = fileURI(finding.File)
		message := sarifText{sarifEscaper.Replace(finding.Object + ": " + finding.Cause + ". " + finding.Fix + ".")}
		run.Results = append(run.Results, sarifResult{finding.Code, finding.Severity, message, []sarifLocation{location}})
	}
	invocation := sarifInvocation{Successful: len(report.NotChecked) == 0}
	notify := func(level reconcile.Severity, heading string, gaps []doctor.Gap) {
		for _, gap := range gaps {
			message := sarifText{sarifEscaper.Replace(heading + " (" + gap.Subject() + "): " + gap.Cause)}
			invocation.Notifications = append(invocation.Notifications, sarifNotification{level, message})
		}
	}
	notify(reconcile.SeverityError, "Not checked", report.NotChecked)
	notify(reconcile.SeverityNote, "Skipped", report.Skipped)
	for _, note := range report.Notes {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{reconcile.SeverityNote, sarifText{sarifEscaper.Replace(note)}})
	}
	run.Invocations = []sarifInvocation{invocation}
	return sarifLog{Version: "2.1.0", Runs: []sarifRun{run}}
}

func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
