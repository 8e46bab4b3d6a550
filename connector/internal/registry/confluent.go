package registry

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/sr"
)

// noSchema is an address that no registry has reached. Only a registry says that it lacks it.
var noSchema = address{id: math.MaxInt32}

// confluentStore is Confluent's API, which the other registries offer too.
type confluentStore struct {
	*client
	api *sr.Client
}

func (s confluentStore) schema(ctx context.Context, at address) (document, error) {
	if at.kind == confluentGUID {
		return s.byGUID(ctx, uuidText(at.guid[:]))
	}
	if subject := at.subject(); subject != "" {
		ctx = sr.WithParams(ctx, sr.Subject(subject))
	}
	return s.get(ctx, "/schemas/ids/"+strconv.FormatInt(at.id, 10), "", hasCode(sr.ErrSchemaNotFound))
}

// byGUID allows for the many registries that have no such route. Their 404 is
// like that of a wrong URL, so a second request tells which it is.
func (s confluentStore) byGUID(ctx context.Context, guid string) (document, error) {
	schema, err := s.get(ctx, "/schemas/guids/"+guid, "", func(*sr.ResponseError) bool { return true })
	if !errors.Is(err, errMissing) {
		return schema, err
	}
	if _, err := s.schema(ctx, noSchema); isOutage(err) {
		return schema, err
	}
	return schema, &Error{Cause: "the schema registry has no schema with the record's GUID, or does not look up GUIDs", Detail: guid}
}

func (s confluentStore) referenced(ctx context.Context, to link) (document, error) {
	ctx = sr.WithParams(ctx, sr.ShowDeleted) // records outlive the versions that they were written with
	path := "/subjects/" + url.PathEscape(to.subject) + "/versions/" + to.version
	return s.get(ctx, path, to.subject, hasCode(sr.ErrSubjectNotFound, sr.ErrVersionNotFound))
}

// contextPrefix starts a subject that names its context.
var contextPrefix = regexp.MustCompile(`^:\.[^:]*:`)

// get fetches a schema. subject is the one that it is known to have, if any.
func (s confluentStore) get(ctx context.Context, path, subject string, isMissing func(*sr.ResponseError) bool) (document, error) {
	var answer sr.SubjectSchema
	if err := s.ask(ctx, s.api, path, &answer, isMissing); err != nil {
		return document{}, err
	}
	if answer.Schema.Schema == "" {
		return document{}, s.outage(notARegistry)
	}
	schema := document{text: answer.Schema.Schema, language: language(answer.Type.String())}
	// A reference that names no context stays in that of the schema that makes it.
	inherited := cmp.Or(contextPrefix.FindString(subject), contextPrefix.FindString(answer.Subject))
	for _, reference := range answer.References {
		to := link{name: reference.Name, subject: reference.Subject, version: strconv.Itoa(reference.Version)}
		if !contextPrefix.MatchString(to.subject) {
			to.subject = inherited + to.subject
		}
		schema.links = append(schema.links, to)
	}
	return schema, nil
}

func hasCode(codes ...*sr.Error) func(*sr.ResponseError) bool {
	return func(answer *sr.ResponseError) bool { return slices.Contains(codes, answer.SchemaError()) }
}
