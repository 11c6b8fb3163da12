// Package charts embeds the Helm chart, and its generated RBAC so that tests run under the same rights.
package charts

import "embed"

// Roles holds portico/rbac/<name>.yaml for each ROLE_ line of the Makefile.
//
//go:embed portico/rbac/*.yaml
var Roles embed.FS
