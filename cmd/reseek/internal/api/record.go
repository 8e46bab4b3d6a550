package api

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"reseek/cmd/reseek/internal/operate"
	"reseek/connector/mapping"
	"reseek/dlq"
)

type record struct {
	ID              string                 `json:"id"`
	Standing        operate.Standing       `json:"standing"`
	Destination     string                 `json:"destination,omitzero"`
	Backlog         *operate.Backlog       `json:"backlog,omitzero"`
	Uncertain       bool                   `json:"uncertain,omitzero"`
	LetterMayBeGone bool                   `json:"dead_letter_may_be_gone,omitzero"`
	Outcome         *operate.RecordOutcome `json:"outcome,omitzero"`
	Reference       *reference             `json:"reference,omitzero"`
	Behind          []reference            `json:"behind_it"`
	DeadLetters     []deadLetter           `json:"dead_letters"`
	Commands        []operate.OpenCommand  `json:"commands_waiting,omitzero"`
	Timestamp       *int64                 `json:"timestamp,omitzero"` // a number, since a producer can set any at all
	PayloadIn       string                 `json:"payload_in,omitzero"`
	Payload         *payload               `json:"payload,omitzero"`
}

func (a *API) record(r *request) error {
	id, err := dlq.ParseID(r.PathValue("topic") + "/" + r.PathValue("partition") + "/" + r.PathValue("offset"))
	if err != nil {
		return invalid("%s", err)
	}
	return a.withReadSlot(r, func(ctx context.Context, o *operate.Operator) error {
		l, err := o.Locate(ctx, id)
		if err != nil {
			return err
		}
		show := a.viewer()
		shown := record{
			ID: l.ID, Standing: l.Standing, Destination: l.Destination, Uncertain: l.Uncertain, LetterMayBeGone: l.LetterMayBeGone,
			Outcome: show.recordOutcome(l.Outcome), Behind: show.references(l.WaitingBehind), DeadLetters: []deadLetter{},
			Commands: l.Commands, PayloadIn: l.From,
		}
		if l.Backlog != nil {
			shown.Backlog = new(show.backlog(*l.Backlog))
		}
		if l.Reference != nil {
			shown.Reference = new(show.reference(*l.Reference))
		}
		for _, past := range l.Letters {
			shown.DeadLetters = append(shown.DeadLetters, show.deadLetter(past.Letter))
		}
		if l.Record != nil {
			shown.Timestamp = new(int64(l.Record.Timestamp))
			shown.Payload = show.payload(l.Record)
		}
		if shown.Payload != nil {
			shown.Payload.decode(ctx, r.connector.mapper, l.Record)
		}
		return answer(r, http.StatusOK, shown)
	})
}

func (p *payload) decode(ctx context.Context, mapper *mapping.Mapper, stored *dlq.Record) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	decoded, err := mapper.Decode(ctx, stored)
	switch {
	case err != nil && ctx.Err() != nil:
		p.DecodeError = "the Schema Registry did not answer in time"
	case err != nil:
		p.DecodeError = err.Error()
	default:
		if !bytes.Equal(decoded.Key, stored.Key) {
			p.DecodedKey = showData(decoded.Key, maxField)
		}
		if !bytes.Equal(decoded.Value, stored.Value) {
			p.DecodedValue = showData(decoded.Value, maxValue)
		}
	}
}
