package cli

import "context"

func planClusterDNS(context.Context, *site) []report { return nil }
