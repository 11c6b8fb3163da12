package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/version"
)

// sarifView is a report whose JSON form is SARIF.
type sarifView struct {
	doctorView

	fromFiles bool
}

// maxSARIFResults is the most with which GitHub takes a file.
const maxSARIFResults = 25_000

func (v sarifView) MarshalJSON() ([]byte, error) {
	locator := sarifLocator{origin: "cluster", uris: map[string]string{}}
	if v.fromFiles {
		locator.origin = "stdin"
	}
	return json.Marshal(sarifOf(v.Report, locator))
}

// sarifLog is as much of SARIF 2.1.0 as a report needs.
type sarifLog struct {
	Schema  string     `json:"$schema"`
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
	FullDescription  sarifText   `json:"fullDescription"`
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
	RuleID       doctor.Code        `json:"ruleId"`
	Level        reconcile.Severity `json:"level"`
	Message      sarifText          `json:"message"`
	Locations    []sarifLocation    `json:"locations"`
	Fingerprints map[string]string  `json:"partialFingerprints"`
}

// sarifEscaper keeps users' text from reading as a SARIF link or placeholder.
var sarifEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifOf(report doctor.Report, locator sarifLocator) sarifLog {
	shown := min(len(report.Findings), maxSARIFResults)
	run := sarifRun{Results: sarifResults(report.Findings[:shown], locator)}
	run.Tool.Driver = sarifDriver{Name: "portico", Version: version.String()}
	for _, entry := range doctor.Catalogue {
		rule := sarifRule{ID: entry.Code, ShortDescription: sarifText{entry.Cause + "."}, Help: sarifText{entry.Fix + "."}}
		rule.FullDescription, rule.Defaults.Level = rule.ShortDescription, entry.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
	}
	invocation := sarifInvocation{Successful: len(report.NotChecked) == 0 && shown == len(report.Findings)}
	if more := len(report.Findings) - shown; more > 0 {
		message := sarifText{fmt.Sprintf("The last %d findings are left out; -o json has all", more)}
		invocation.Notifications = append(invocation.Notifications, sarifNotification{reconcile.SeverityError, message})
	}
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
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

// sarifResults has fingerprints by which GitHub knows a finding again, wherever its object has moved in its file.
func sarifResults(findings []doctor.Finding, locator sarifLocator) []sarifResult {
	seen := map[string]int{}
	return convert(findings, func(finding doctor.Finding) sarifResult {
		hash := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, finding.Code, finding.Object, finding.Topic)))
		seen[hash]++
		return sarifResult{
			RuleID: finding.Code, Level: finding.Severity, Locations: []sarifLocation{locator.locate(finding)},
			Message:      sarifText{sarifEscaper.Replace(finding.Object + ": " + finding.Cause + ". " + finding.Fix + ".")},
			Fingerprints: map[string]string{"primaryLocationLineHash": fmt.Sprintf("%s:%d", hash, seen[hash])},
		}
	})
}
