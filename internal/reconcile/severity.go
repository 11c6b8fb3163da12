package reconcile

// Severity says how bad a finding of doctor or of a Corefile check is. It has the values of a SARIF level.
type Severity string

// The values of Severity.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityNote    Severity = "note"
)

// Severities begin with the worst.
var Severities = []Severity{SeverityError, SeverityWarning, SeverityNote}
