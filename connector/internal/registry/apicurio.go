package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/sr"
)

// compatibilityPath ends the URL at which Apicurio Registry offers Confluent's API. Its own lies beside it.
var compatibilityPath = regexp.MustCompile(`/apis/ccompat/v\d+/*$`)

const apicurioPath = "/apis/registry/v2"

// apicurioStore is Apicurio Registry's own API. The compatible one will not do for the IDs of Apicurio's serializers:
// it knows one of the two kinds, which one is the server's setting, and the same number can be either.
type apicurioStore struct {
	*client
	api *sr.Client
}

func (s apicurioStore) schema(ctx context.Context, at address) (document, error) {
	ids := "/ids/globalIds/"
	if at.kind == apicurioContentID {
		ids = "/ids/contentIds/"
	}
	return s.get(ctx, ids+strconv.FormatInt(at.id, 10))
}

func (s apicurioStore) referenced(ctx context.Context, to link) (document, error) {
	group := cmp.Or(to.group, "default")
	return s.get(ctx, "/groups/"+url.PathEscape(group)+"/artifacts/"+url.PathEscape(to.subject)+"/versions/"+url.PathEscape(to.version))
}

func (s apicurioStore) get(ctx context.Context, path string) (document, error) {
	var text []byte
	if err := s.ask(ctx, s.api, path, &text, isApicuriosNotFound); err != nil {
		return document{}, err
	}
	var references []struct{ Name, GroupID, ArtifactID, Version string }
	if err := s.ask(ctx, s.api, path+"/references", &references, isApicuriosNotFound); err != nil {
		return document{}, err
	}
	schema := document{text: string(text), language: languageOf(string(text))}
	for _, r := range references {
		schema.links = append(schema.links, link{name: r.Name, group: r.GroupID, subject: r.ArtifactID, version: r.Version})
	}
	return schema, nil
}

// isApicuriosNotFound goes by the error's name, since a wrong path has the same code.
func isApicuriosNotFound(answer *sr.ResponseError) bool {
	var failure struct{ Name string }
	_ = json.Unmarshal(answer.Raw, &failure) // anything else has no name
	return slices.Contains([]string{"ArtifactNotFoundException", "ContentNotFoundException", "GroupNotFoundException", "VersionNotFoundException"}, failure.Name)
}
