package oauth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"reseek/config"
	"reseek/config/reach"
)

const bearer = "Bearer"

var (
	errNoToken = errors.New("the answer is not a token response; check token_url")
	// errorCodes are those of RFC 6749 and RFC 8707. Any other text may echo a secret.
	errorCodes = []string{
		"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type",
		"invalid_scope", "invalid_target", "access_denied", "server_error", "temporarily_unavailable",
	}
)

type grant struct {
	token, tokenType string
	lifetime         time.Duration // 0 if the server named none
}

// readAnswer returns the token in the token server's answer. Its error is safe to log.
func readAnswer(settings *config.OAuth2, status int, body []byte) (grant, error) {
	field, readable := fieldsOf(body)
	tokenField := cmp.Or(settings.Fields.AccessToken, "access_token")
	g := grant{token: field(tokenField), tokenType: cmp.Or(settings.TokenType, bearer)}
	if settings.TokenType == config.ServerTokenType {
		g.tokenType = cmp.Or(field("token_type"), bearer)
	}
	if lifetime, ok := parseSeconds(field(cmp.Or(settings.Fields.ExpiresIn, "expires_in"))); ok && lifetime != 0 {
		g.lifetime = max(lifetime, time.Second)
	}
	switch code := field("error"); {
	case slices.Contains(errorCodes, code):
		return grant{}, fmt.Errorf("%s (%s)", reach.Status(status), code)
	case status/100 != 2, code != "":
		return grant{}, errors.New(reach.Status(status))
	case !readable:
		return grant{}, errNoToken
	case g.token == "":
		return grant{}, fmt.Errorf("the answer has no %s; check token_url, or name the token's field in fields.access_token", tokenField)
	case strings.ContainsFunc(g.token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return grant{}, errors.New("the token has characters that a header cannot carry")
	case !httpguts.ValidHeaderFieldName(g.tokenType):
		return grant{}, errors.New("the answer's token_type is not one word; set token_type to the word that the target expects")
	}
	return g, nil
}

// fieldsOf reads JSON or a form, whatever Content-Type the server gave it. field returns "" for a missing field.
func fieldsOf(body []byte) (field func(name string) string, readable bool) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if bytes.HasPrefix(body, []byte("{")) {
		return func(name string) string { return jsonField(body, name) }, json.Valid(body)
	}
	form, _ := url.ParseQuery(string(body))
	return form.Get, !bytes.ContainsAny(body, "<>") && bytes.Contains(body, []byte("="))
}

// jsonField returns the string or number at a path with dots between its levels. A name may differ in case.
func jsonField(object []byte, path string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil {
		return ""
	}
	value := memberOf(fields, path)
	if outer, inner, nested := strings.Cut(path, "."); nested && value == nil {
		return jsonField(memberOf(fields, outer), inner)
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var number json.Number
	_ = json.Unmarshal(value, &number) // anything else leaves it empty
	return number.String()
}

func memberOf(fields map[string]json.RawMessage, name string) json.RawMessage {
	if value, ok := fields[name]; ok {
		return value
	}
	for other, value := range fields {
		if strings.EqualFold(other, name) {
			return value
		}
	}
	return nil
}

// parseSeconds also reads a number that is written loosely, such as 3600.0.
func parseSeconds(text string) (time.Duration, bool) {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(seconds) {
		return 0, false
	}
	return time.Duration(min(max(seconds, math.MinInt32), math.MaxInt32) * float64(time.Second)), true
}
