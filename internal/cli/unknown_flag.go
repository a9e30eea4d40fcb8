package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// adviseOnUnknownFlag is for a command whose unknown flags are most often meant for a server or a tool.
func adviseOnUnknownFlag(command *cobra.Command, advice string) {
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown {
			return fmt.Errorf("%w. %s", err, advice)
		}
		return err
	})
}
