package main

import (
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/engine/speech"
)

func devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List the microphones and speakers",
		Long:  "Give a name, or a part of it that no other has, to --microphone or --sound-device.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			devices := speech.Devices()
			if len(devices) == 0 {
				return errors.New("PulseAudio, ALSA and JACK have no sound devices; connect one, or start the sound server")
			}
			table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
			for _, device := range devices {
				kind := "speaker"
				if device.Microphone {
					kind = "microphone"
				}
				if device.Default {
					kind += " (default)"
				}
				fmt.Fprintf(table, "%s\t%s\n", kind, printable(device.Name))
			}
			return table.Flush()
		},
	}
}
