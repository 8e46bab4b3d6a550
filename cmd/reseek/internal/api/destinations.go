package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

type destinationQuery struct {
	filter      operate.DestinationFilter
	skip, limit int
}

func parseDestinationQuery(r *request) (destinationQuery, error) {
	q := destinationQuery{limit: defaultPage}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return q, invalid("the query cannot be read: %s", err)
	}
	for name, values := range query {
		switch value := values[0]; {
		case len(values) > 1 || value == "":
			return q, invalid("%s is empty or is given twice; give one value, or leave it out", name)
		case name == "destination":
			q.filter.Names = values
		case name == "search":
			q.filter.Search = value
		case name == "state":
			q.filter.States, err = operate.ParseDestinationStates(name, splitList(value))
			if err != nil {
				return q, invalid("%s", err)
			}
		case name == "cursor":
			q.skip, err = strconv.Atoi(value)
			if err != nil || q.skip < 0 {
				return q, operate.ErrBadCursor
			}
		case name == "limit":
			q.limit, err = parseLimit(value)
			if err != nil {
				return q, err
			}
		default:
			return q, invalid("%q is not a filter of destinations; %s/openapi.yaml lists those that are", name, Prefix)
		}
	}
	return q, nil
}

type destinationPage struct {
	Items       []operate.Destination            `json:"items"`
	Next        string                           `json:"next,omitzero"`
	Count       int                              `json:"count"`
	States      map[operate.DestinationState]int `json:"states"`
	LettersAsOf dlq.Time                         `json:"dead_letters_as_of,omitzero"`
	Warnings    []string                         `json:"warnings,omitzero"`
}

func (a *API) destinations(r *request) error {
	if err := requireDestinations(r.connector); err != nil {
		return err
	}
	q, err := parseDestinationQuery(r)
	if err != nil {
		return err
	}
	letters := a.cachedDeadLetterTally(r.Context(), r.connector)
	var counts *operate.DeadLetterCounts
	if letters.value != nil {
		counts = letters.value.byDestination
	}
	return a.withReadSlot(r, func(ctx context.Context, o *operate.Operator) error {
		list, err := o.Destinations(ctx, counts)
		if err != nil {
			return err
		}
		page := destinationPage{
			Items: []operate.Destination{}, States: map[operate.DestinationState]int{}, LettersAsOf: letters.asOf, Warnings: list.Warnings,
		}
		for _, d := range list.Items {
			page.States[d.State]++
			if !q.filter.Picks(&d) {
				continue
			}
			if page.Count >= q.skip && len(page.Items) < q.limit {
				page.Items = append(page.Items, a.viewer().destination(d))
			}
			page.Count++
		}
		if shown := q.skip + len(page.Items); shown < page.Count {
			page.Next = strconv.Itoa(shown)
		}
		return answer(r, http.StatusOK, page)
	})
}

func requireDestinations(c *connector) error {
	if err := operate.RequireDestinations(c.Settings()); err != nil {
		return invalid("%s", err)
	}
	return nil
}

// setDestinationPaused takes the name from the body, since a path cannot hold every name. It has routes of
// its own, since an earlier release would ignore a body and pause the whole connector.
func (a *API) setDestinationPaused(paused bool) func(*request) error {
	return func(r *request) error {
		body, err := decode[struct {
			Destination string `json:"destination"`
		}](r)
		if err != nil {
			return err
		}
		if err := errors.Join(operate.RequireDestinations(r.connector.Settings()), operate.CheckName("destination", body.Destination)); err != nil {
			return invalid("%s", err)
		}
		return a.pause(r, func(o *operate.Operator) (operate.Pause, error) {
			return o.SetDestinationPaused(r.Context(), body.Destination, paused, pauseWait)
		})
	}
}
