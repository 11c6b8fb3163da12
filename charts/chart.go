package charts

import "embed"

// Files holds the chart in the folder portico, for the Pulumi provider. It lacks the link to api/crds.
//
//go:embed all:portico
var Files embed.FS
