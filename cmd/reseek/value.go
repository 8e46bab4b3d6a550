package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

func addValueFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "value-file", "", "the new value is in `FILE`; - is standard input")
}

// readValueFlag returns nil only if the flag is not given.
func readValueFlag(cmd *cobra.Command, path string) ([]byte, error) {
	if !cmd.Flags().Changed("value-file") {
		return nil, nil
	}
	value, err := readValue(path)
	if err != nil {
		return nil, fmt.Errorf("--value-file: %w", err)
	}
	return value, nil
}

func readValue(path string) (value []byte, err error) {
	const maxValue = 64 << 20
	file := os.Stdin
	if path != "-" {
		file, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
	}
	value, err = io.ReadAll(io.LimitReader(file, maxValue+1))
	if len(value) > maxValue {
		return nil, fmt.Errorf("%s is larger than %d MiB, the most that a new value can be", path, maxValue>>20)
	}
	return value, err
}
