package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/terminal"
	"reseek/dlq"
)

func newEditCommand() *cobra.Command {
	var (
		c     recordCommand
		retry bool
	)
	cmd := &cobra.Command{
		Use:   "edit [ID]",
		Short: "Give one open record a new value",
		Long: `Give one open record a new value, from a file or in $VISUAL or $EDITOR. The
record keeps its key, its headers and its place among the records with its key.
It gets a new idempotency key and a fresh set of attempts. The source topic is
not changed.

A record that is held stays held until refs retry, unless --retry is given.`,
		Example: `  reseek refs edit -c reseek.yaml orders/1/51
  reseek refs edit -c reseek.yaml orders/1/51 --value-file fixed.json --yes`,
		Args: cobra.MaximumNArgs(1),
	}
	c.setUpChange(cmd, references, func(ctx context.Context, in *invocation, o *operate.Operator, filter operate.Filter) error {
		if c.value == nil && !terminal.Is(os.Stdin) && chosenEditor() == "" {
			return usageError{errors.New("there is no terminal to edit on; give the new value with --value-file")}
		}
		editing, err := o.FindRecordToEdit(ctx, filter)
		switch {
		case errors.Is(err, operate.ErrNoMatch) && len(filter.IDs) == 0:
			return c.change.printResult(in, &operate.ActionResult{Connector: o.Settings().Name, Action: dlq.Edit, Sample: []string{}}, references.noun)
		case errors.Is(err, operate.ErrNoMatch):
			return fmt.Errorf("%s: %w; refs show says where it stands, and dlq redrive --value-file edits a dead letter", c.filters.IDs[0], err)
		case err != nil:
			return err
		}
		return editRecord(ctx, in, o, &c.change, editing, c.value, retry)
	})
	addValueFlag(cmd, &c.valueFile)
	cmd.Flags().BoolVar(&retry, "retry", false, "send it even if it is held")
	c.change.addWaitFlag(cmd)
	return cmd
}

func editRecord(ctx context.Context, in *invocation, o *operate.Operator, change *changeFlags, editing *operate.RecordToEdit, value []byte, retry bool) (err error) {
	record := editing.Record
	if value == nil {
		value, err = runEditor(record.Value)
		if err != nil {
			return err
		}
		if bytes.Equal(value, record.Value) {
			in.remark("The value is unchanged, so nothing was done.")
			return nil
		}
	}
	if json.Valid(record.Value) && !json.Valid(value) {
		in.remark("Warning: the old value is JSON, and the new one is not.")
	}
	plan, err := o.PlanEdit(ctx, editing, value, retry)
	if err != nil {
		return err
	}
	err = change.confirmAndApply(ctx, in, plan, "reference")
	if err == nil && editing.State == dlq.Held && !retry && !change.dryRun {
		in.remark("It stays held until: reseek refs retry %s", record.ID)
	}
	return err
}

func chosenEditor() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")) }

// runEditor puts the value in a private directory, so that removing the directory removes the editor's backups too.
func runEditor(value []byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "reseek-edit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "value")
	if json.Valid(value) {
		path += ".json"
	}
	if err := os.WriteFile(path, value, 0o600); err != nil {
		return nil, err
	}
	// The variable may hold arguments, so it goes through the shell, as it does in git.
	name := cmp.Or(chosenEditor(), "vi")
	editor := exec.Command("sh", "-c", name+` "$1"`, "sh", path)
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := editor.Run(); err != nil {
		return nil, fmt.Errorf("editor %q failed, so nothing was changed; set EDITOR, or use --value-file: %w", name, err)
	}
	edited, err := readValue(path)
	if !bytes.HasSuffix(value, []byte("\n")) { // which most editors add unasked
		edited = bytes.TrimSuffix(edited, []byte("\n"))
	}
	return edited, err
}
