package cli

import "github.com/spf13/cobra"

func corefileCommand() *cobra.Command { return &cobra.Command{Use: "corefile", Hidden: true} }
