package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// exitError ends a command with a given status. Any other error counts as bad
// usage, because cobra's own errors are about usage and have no type to tell them by.
type exitError struct {
	status  int
	message string // empty if the log already has it
}

func (e exitError) Error() string { return e.message }

var errLogged = exitError{status: exitFailed}

// failed gives err, unless it is nil, the status of a command that failed.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitFailed, "reseek: " + err.Error()}
}

func badConfig(err error) error { return exitError{exitUsage, err.Error()} }

// reportError prints the error with which cmd ended, and returns the exit status.
func reportError(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitDone
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitUsage, fmt.Sprintf("reseek: %s\nRun '%s --help' for usage.",
			strings.TrimSpace(err.Error()), cmd.CommandPath())}
	}
	if exit.message != "" {
		cmd.PrintErrln(exit.message)
	}
	return exit.status
}
