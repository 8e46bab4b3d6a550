package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/terminal"
	"reseek/dlq"
)

// newShowCommand serves refs and dlq alike, since whoever asks does not yet know which has the record.
func newShowCommand(parent string) *cobra.Command {
	var (
		common       operatorFlags
		payload, raw bool
	)
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Say where any record stands, and why",
		Long: `Say where any record stands: unread, retrying, waiting (and behind which
record, or in which backlog), held, dead-lettered or finished, with the target's
last answer.`,
		Example: fmt.Sprintf(`  reseek %[1]s show -c reseek.yaml orders/1/51 --payload
  reseek %[1]s show -c reseek.yaml orders/1/51 --raw > value.json`, parent),
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeReferenceIDs(&common),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := dlq.ParseID(args[0])
			if err != nil {
				return err
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				l, err := o.Locate(ctx, id)
				switch {
				case err != nil:
					return err
				case raw:
					return printRawValue(in.OutOrStdout(), l)
				case in.json:
					return printLocationJSON(in.OutOrStdout(), l, payload)
				}
				_, err = io.WriteString(in.OutOrStdout(), describeLocation(l, payload, in.columns()))
				return err
			})
		},
	}
	if parent == "dlq" {
		cmd.ValidArgsFunction = completeDeadLetterIDs(&common)
	}
	common.addTo(cmd)
	cmd.Flags().BoolVar(&payload, "payload", false, "also print the record's key, headers and value")
	cmd.Flags().BoolVar(&raw, "raw", false, "print only the value; to a file, byte for byte")
	cmd.MarkFlagsMutuallyExclusive("raw", "json")
	return cmd
}

func printRawValue(w io.Writer, l *operate.Location) (err error) {
	switch {
	case l.Record == nil:
		return fmt.Errorf("%s has no payload in Kafka", l.ID)
	case terminal.Is(w):
		_, err = fmt.Fprintln(w, display.Lines(string(l.Record.Value)))
	default:
		_, err = w.Write(l.Record.Value)
	}
	return err
}

// jsonBytes is null, or has the bytes as text if they are UTF-8 and otherwise in base64.
type jsonBytes struct {
	Text   *string `json:"text,omitzero"`
	Base64 string  `json:"base64,omitzero"`
}

func newJSONBytes(b []byte) *jsonBytes {
	switch {
	case b == nil:
		return nil
	case utf8.Valid(b):
		return &jsonBytes{Text: new(string(b))}
	}
	return &jsonBytes{Base64: base64.StdEncoding.EncodeToString(b)}
}

func printLocationJSON(w io.Writer, l *operate.Location, withPayload bool) error {
	type header struct {
		Name  string     `json:"name"`
		Value *jsonBytes `json:"value"`
	}
	type payload struct {
		Key     *jsonBytes `json:"key"`
		Headers []header   `json:"headers,omitzero"`
		Value   *jsonBytes `json:"value"`
	}
	shown := struct {
		*operate.Location
		Payload *payload `json:"payload,omitzero"`
	}{Location: l}
	if r := l.Record; withPayload && r != nil {
		shown.Payload = &payload{Key: newJSONBytes(r.Key), Value: newJSONBytes(r.Value)}
		for _, h := range r.Headers {
			shown.Payload.Headers = append(shown.Payload.Headers, header{h.Key, newJSONBytes(h.Value)})
		}
	}
	return display.JSON(w, shown)
}

func describeLocation(l *operate.Location, withPayload bool, columns int) string {
	f := &display.Fields{Columns: columns}
	f.Add("ID", "%s", l.ID)
	if l.Destination != "" {
		f.Add("Destination", "%s", l.Destination)
	}
	switch {
	case l.Backlog != nil && l.Backlog.Kind == operate.UnreadableBacklog:
		f.Add("Standing", "not known: it may wait in %s", describeBacklog(l.Backlog))
	case l.Backlog != nil && l.Uncertain:
		f.Add("Standing", "not known: Kafka has removed it, and it may have been waiting in a backlog, such as %s; "+
			"if so, a lost dead letter will name it", describeBacklog(l.Backlog))
	case l.Backlog != nil:
		f.Add("Standing", "waiting in %s", describeBacklog(l.Backlog))
	case l.Uncertain:
		f.Add("Standing", "lost if it was one of the records that its dead letter is for, and otherwise finished")
	case l.Outcome != nil:
		describeEnding(f, l)
	case l.Standing == operate.Unread:
		f.Add("Standing", "unread, or on its way: the commit has not passed it")
	case l.LetterMayBeGone:
		f.Add("Standing", "finished, but perhaps never delivered: Kafka has removed old dead letters, and one may have been its own")
		f.Add("", "otherwise delivered, dropped by a rule or an operator, or before where the connector began")
	case l.Standing == operate.Finished:
		f.Add("Standing", "finished: delivered, dropped by a rule or an operator, or before where the connector began")
	case l.Standing == operate.DeadLettered:
		f.Add("Standing", "dead-lettered; dlq redrive sends it again")
	default:
		describeReference(f, l.Reference)
	}
	for _, past := range l.Letters {
		letter, ref := past.Letter, &past.Letter.Reference
		f.Add("Dead letter", "%s after %s, %s", ref.Reason, display.Count(ref.Attempts, "attempt"), describeTime(letter.Written))
		if whose := letter.DescribeRecords(); whose != "" {
			f.Add("", "for the records of %s in %s-%d", whose, letter.ID, letter.LastOffset)
		} else if letter.LastOffset > letter.ID.Offset {
			f.Add("", "for all of %s-%d", letter.ID, letter.LastOffset)
		}
		if answer := describeAnswer(ref.Status, ref.Error); answer != "" {
			f.Add("", "%s", answer)
		}
		if letter.Resolved() && past.By != "" {
			f.Add("", "%s by %s, %s", letter.State, past.By, describeTime(past.At))
		} else if letter.Resolved() {
			f.Add("", "%s", letter.State)
		}
	}
	for _, c := range l.Commands {
		f.Add("Command", "%s by %s, %s, is waiting for an owner", c.Action, c.By, describeTime(c.At))
	}
	r := l.Record
	if r == nil {
		f.Add("Payload", "none: Kafka has removed it, or the offset is a transaction's marker or aborted record")
		return f.String()
	}
	f.Add("Produced", "%s", describeTime(r.Timestamp))
	if !withPayload {
		f.Add("Payload", "%s in %s; --payload prints it", display.Count(len(r.Value), "byte"), l.From)
		return f.String()
	}
	f.Add("Key", "%s", textOrNull(r.Key))
	for _, h := range r.Headers {
		f.Add("Header", "%s: %s", h.Key, textOrNull(h.Value))
	}
	f.Add("Value", "%s in %s", display.Count(len(r.Value), "byte"), l.From)
	return f.String() + display.Lines(textOrNull(r.Value)) + "\n"
}

func describeReference(f *display.Fields, r *operate.Reference) {
	head, behind := r.Behind()
	switch {
	case r.Problem != nil:
		f.Add("Standing", "unreadable: %s; refs discard removes it", r.Problem)
	case r.State == dlq.Held && r.Reason != 0:
		f.Add("Standing", "held (%s) until refs retry or refs discard", r.Reason)
	case r.State == dlq.Held:
		f.Add("Standing", "held until refs retry or refs discard")
	case behind:
		f.Add("Standing", "%s behind %s", r.State, head)
	case r.State == dlq.Retrying:
		f.Add("Standing", "retrying, next at %s", describeTime(r.Next))
	case r.Destination != "":
		f.Add("Standing", "waiting for its turn; reseek destinations says if its destination is not being sent to")
	default:
		f.Add("Standing", "waiting for its turn; reseek status says if the connector is not sending")
	}
	if r.Blocks > 0 {
		f.Add("Behind it", "%s", display.Count(r.Blocks, "record"))
	}
	if r.FirstFailed != 0 {
		f.Add("Attempts", "%d that count; first failed %s", r.Attempts, describeTime(r.FirstFailed))
	}
	if answer := describeAnswer(r.Status, r.Error); answer != "" {
		f.Add("Last answer", "%s", answer)
	}
	if r.Generation != 0 {
		f.Add("Generation", "%d, from an edit, a redrive or a replay", r.Generation)
	}
}

func describeAnswer(status int16, text string) string {
	switch {
	case status == 0:
		return text
	case text == "":
		return fmt.Sprintf("status %d", status)
	}
	return fmt.Sprintf("status %d: %s", status, text)
}

func textOrNull(b []byte) string {
	if b == nil {
		return "(null)"
	}
	return string(b)
}
