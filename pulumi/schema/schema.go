// Package schema holds the provider's version and its generated Pulumi schema.
package schema

import _ "embed" // For JSON.

// Name is the Pulumi package's.
const Name = "portico"

// Version is that of the plugin, the schema and every SDK. It is a constant because the linker ignores a misspelt -X.
const Version = "0.1.0"

// JSON is the schema that `make generate-pulumi` writes.
//
//go:embed schema.json
var JSON []byte

// Token returns the Pulumi name of a resource or a type.
func Token(name string) string { return Name + ":index:" + name }
