package api

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"reseek/cmd/reseek/internal/operate"
)

const defaultPage, maxPage = 50, 200

type pageQuery struct {
	filter   operate.Filter
	cursor   string
	limit    int
	resolved bool
}

func (a *API) parsePage(r *request, of listName) (pageQuery, error) {
	q, given := pageQuery{limit: defaultPage}, filterTerms{}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return q, invalid("the query cannot be read: %s", err)
	}
	for name, values := range query {
		switch value := values[0]; {
		case len(values) > 1:
			return q, invalid("%s is given twice; separate the items of a list with commas", name)
		case name == "cursor":
			q.cursor = value
		case name == "limit":
			q.limit, err = parseLimit(value)
			if err != nil {
				return q, err
			}
		case name == "resolved" && of == deadLetterList:
			q.resolved, err = strconv.ParseBool(value)
			if err != nil {
				return q, invalid("resolved must be true or false")
			}
		default:
			given[name] = value
		}
	}
	q.filter, err = a.parseFilter(r.connector, of, given)
	return q, err
}

func parseLimit(text string) (int, error) {
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > maxPage {
		return 0, invalid("limit must be from 1 to %d", maxPage)
	}
	return limit, nil
}

func (a *API) references(r *request) error {
	q, err := a.parsePage(r, referenceList)
	if err != nil {
		return err
	}
	return a.withReadSlot(r, func(ctx context.Context, o *operate.Operator) error {
		page, err := o.PageOfReferences(ctx, q.filter, q.cursor, q.limit)
		if err != nil {
			return err
		}
		shown := a.viewer().references(page.References)
		if a.viewer().payloads {
			keys := o.Keys(ctx, page.References)
			for i, ref := range page.References {
				shown[i].Key = showKey(keys[ref.ID])
			}
		}
		return answer(r, http.StatusOK, struct {
			Items        []reference       `json:"items"`
			Next         string            `json:"next,omitzero"`
			Backlogs     []operate.Backlog `json:"backlogs,omitzero"`
			BacklogCount int               `json:"backlog_count,omitzero"`
		}{shown, page.Next, a.viewer().backlogs(page.Backlogs[:min(len(page.Backlogs), q.limit)]), len(page.Backlogs)})
	})
}

func (a *API) deadLetters(r *request) error {
	q, err := a.parsePage(r, deadLetterList)
	if err != nil {
		return err
	}
	return a.withReadSlot(r, func(ctx context.Context, o *operate.Operator) error {
		page, err := o.PageOfDeadLetters(ctx, q.filter, q.resolved, q.cursor, q.limit)
		if err != nil {
			return err
		}
		shown := make([]deadLetter, len(page.Letters))
		for i, l := range page.Letters {
			shown[i] = a.viewer().deadLetter(l)
		}
		return answer(r, http.StatusOK, struct {
			Items    []deadLetter     `json:"items"`
			Next     string           `json:"next,omitzero"`
			Searched operate.Progress `json:"searched"`
		}{shown, page.Next, page.Progress})
	})
}
