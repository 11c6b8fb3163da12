package manifest

// Chart is one installation of a Helm chart that was not rendered.
type Chart struct {
	// Name and Version are the chart's. Version may be a range, or empty.
	Name, Version string
	// Namespace is empty where the files name none.
	Release, Namespace string
	// Values are merged as Helm does, without the chart's defaults. They may hold secrets.
	Values map[string]any
	// Unknown, when set, says why Values do not tell what is installed.
	Unknown error
	// Supply is the command that renders it.
	Supply string
}
