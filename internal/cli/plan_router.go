package cli

import "context"

func planRouters(context.Context, *site) []report { return nil }
