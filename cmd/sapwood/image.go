package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/tree"
)

// addImageFlag appends a message to shown for each --image.
func addImageFlag(command *cobra.Command, shown *[]sapwood.Message) {
	const usage = "show the model this PNG, JPEG, WebP or GIF `file`, in a chat; may be repeated; the default model is then "
	command.Flags().Func("image", usage+engine.DefaultVisionModel, func(path string) error {
		image, err := readImage(path)
		*shown = append(*shown, sapwood.Message{Role: sapwood.User, Image: image})
		return err
	})
}

func readImage(path string) (sapwood.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return sapwood.Image{}, err
	}
	defer file.Close()
	return sapwood.ReadImage(file)
}

// useVisionIf makes the default model one that can see. A model that was named stays.
func (f *modelFlags) useVisionIf(hasImages bool) {
	if hasImages && !f.isNamed() {
		f.name = engine.DefaultVisionModel
	}
}

// imageEntries are the pictures that a tree starts with, by the names of their entries.
type imageEntries map[string]sapwood.Image

func addImageEntriesFlag(command *cobra.Command) imageEntries {
	entries := imageEntries{}
	command.Flags().Func("image", "write a picture to the blackboard first, as `NAME=FILE`; may be repeated", func(value string) (err error) {
		name, path, found := strings.Cut(value, "=")
		if !found {
			return errors.New("write it as NAME=FILE, where NAME is the entry that the tree reads")
		}
		entries[strings.Trim(name, "{} ")], err = readImage(path)
		return err
	})
	return entries
}

func (entries imageEntries) writeTo(board *tree.Blackboard) error {
	for name, image := range entries {
		if err := board.Store(name, image); err != nil {
			return err
		}
	}
	return nil
}
