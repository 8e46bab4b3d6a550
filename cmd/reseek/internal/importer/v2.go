package importer

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// confluentV2 works like V1, but serves several APIs and has other names for many keys.
var confluentV2 = func() kind {
	k := confluent.variant("Confluent's HTTP Sink V2", map[string]string{
		"request.body.format": "json", "batch.json.as.array": "false", backoffPolicyKey: exponential,
		"api.key.location": "header", "api.key.name": "X-API-KEY",
	})
	k.class, k.v2 = "io.confluent.connect.http.sink.GenericHttpSinkConnector", true
	return k
}()

// Keys of an API that V1 lacks.
const requestBodyKey, getBodyKey = "http.request.body", "allow.get.request.body"

// apiKeys gives, for a key of V1, the name that it has after an API's prefix.
var apiKeys = map[string]string{
	"request.method": "http.request.method", "batch.max.size": "max.batch.size",
	"headers": "http.request.headers", "sensitive.headers": "http.request.sensitive.headers", "header.separator": "http.request.headers.separator",
}

// sameAPIKeys have the same name in V2 as in V1, after the API's prefix.
var sameAPIKeys = []string{
	"behavior.on.null.values", "request.body.format", requestBodyKey, getBodyKey,
	"batch.key.pattern", "batch.prefix", "batch.suffix", "batch.separator", "batch.json.as.array",
	"regex.patterns", "regex.replacements", "regex.separator", "http.connect.timeout.ms", "http.request.timeout.ms",
	"max.retries", "retry.backoff.ms", backoffPolicyKey, "retry.on.status.codes",
}

var apiPrefix = regexp.MustCompile(`^api(\d+)\.`)

// splitAPIs returns a source for each API that has topics.
func splitAPIs(s source) (parts []source, err error) {
	const maxAPIs = 100
	count := 1
	if text := s.settings["apis.num"]; text != "" {
		count, err = strconv.Atoi(text)
		if err != nil || count < 1 || count > maxAPIs {
			return nil, fmt.Errorf("apis.num is not a whole number from 1 to %d; correct it", maxAPIs)
		}
	}
	topics, err := topicsByAPI(s, count)
	if err != nil {
		return nil, err
	}
	for api := 1; api <= count; api++ {
		if topics[api] == nil {
			continue
		}
		part := onlyAPI(s, api, topics)
		if count > 1 {
			part.api = api
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return nil, errors.New("no API has a topic that the connector reads; name its topics in both topics and api1.topics")
	}
	return parts, nil
}

// topicsByAPI gives each topic that the connector reads to the last API that lists it.
func topicsByAPI(s source, count int) (map[int][]string, error) {
	read := splitList(s.settings["topics"], ",")
	taken := map[string]bool{}
	topics := map[int][]string{}
	for api := count; api >= 1; api-- {
		key := fmt.Sprintf("api%d.topics", api)
		if isFromProvider(s.settings[key] + s.settings["topics"]) {
			return nil, fmt.Errorf("topics or %s comes from a config provider, and the translation depends on it; write the names in its place", key)
		}
		listed := splitList(s.settings[key], ",")
		if listed == nil && count == 1 {
			listed = read
		}
		for _, topic := range listed {
			if !taken[topic] && s.subscribesTo(topic) {
				taken[topic] = true
				topics[api] = append(topics[api], topic)
			}
		}
	}
	return topics, nil
}

// subscribesTo reports whether Connect gave the connector a topic's records. It reports true if the input cannot tell.
func (s source) subscribesTo(topic string) bool {
	if names := splitList(s.settings["topics"], ","); names != nil {
		return slices.Contains(names, topic)
	}
	pattern := s.settings["topics.regex"]
	whole, err := regexp.Compile("^(?:" + pattern + ")$")
	if pattern == "" || err != nil || isFromProvider(pattern) || differsFromJava.MatchString(pattern) {
		return true
	}
	return whole.MatchString(topic)
}

// onlyAPI returns s without the keys of the other APIs that are imported.
func onlyAPI(s source, api int, topics map[int][]string) source {
	s = s.clone()
	prefix := fmt.Sprintf("api%d.", api)
	maps.DeleteFunc(s.settings, func(key, _ string) bool {
		match := apiPrefix.FindStringSubmatch(key)
		if match == nil {
			return false
		}
		other, _ := strconv.Atoi(match[1])
		return other != api && topics[other] != nil
	})
	for own, name := range apiKeys {
		s.rename(prefix+name, own)
	}
	for _, name := range sameAPIKeys {
		s.rename(prefix+name, name)
	}
	s.combine("topics", strings.Join(topics[api], ","), "topics", "topics.regex", prefix+"topics", "apis.num")
	const path, parameters = "http.path.parameters", "http.request.parameters"
	url := joinURL(s.settings["http.api.base.url"], s.settings[prefix+"http.api.path"])
	url = withPathParameters(url, s.items(prefix+path, "|"))
	url = withQuery(url, s.items(prefix+parameters, "&"))
	s.combine(confluent.urlKey, url, "http.api.base.url", prefix+"http.api.path",
		prefix+path, prefix+path+".separator", prefix+parameters, prefix+parameters+".separator")
	return s
}

// items splits a list whose separator is a setting of its own.
func (s source) items(key, separator string) []string {
	if own := s.settings[key+".separator"]; own != "" {
		separator = own
	}
	return splitList(s.settings[key], separator)
}

func joinURL(base, path string) string {
	if base == "" || path == "" || strings.HasPrefix(path, "?") {
		return base + path
	}
	return strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(path, "/")
}

// pathParameter matches {name}. It also matches the placeholder ${name}, so that its braces are not mistaken for a parameter.
var pathParameter = regexp.MustCompile(`\$?\{[^{}]*\}`)

func withPathParameters(url string, pairs []string) string {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, ":")
		values["{"+strings.TrimSpace(name)+"}"] = strings.TrimSpace(value)
	}
	return pathParameter.ReplaceAllStringFunc(url, func(name string) string {
		if isFromProvider(strings.Join(pairs, "")) && !strings.HasPrefix(name, "$") {
			return "${provider:}"
		}
		if value, given := values[name]; given {
			return value
		}
		return name
	})
}

var inQueryValue = strings.NewReplacer("&", "%26", "#", "%23", "+", "%2B")

func withQuery(url string, pairs []string) string {
	for _, pair := range pairs {
		separator := "?"
		if strings.Contains(url, "?") {
			separator = "&"
		}
		url += separator + inQueryValue.Replace(pair)
	}
	return url
}

// noteV2Keys accounts for the keys that only V2 has, and that change no request.
func (d *draft) noteV2Keys() {
	own := fmt.Sprintf("api%d.", max(d.api, 1))
	d.noteIfGiven(notNeeded, "reseek tests a config with reseek check.", d.unhandledKeys(own+"test.api", "use.open.api.spec", "open.api.spec")...)
	others := slices.DeleteFunc(d.unhandledKeys("api"), func(key string) bool { return !apiPrefix.MatchString(key) || strings.HasPrefix(key, own) })
	d.noteIfGiven(notNeeded, "No topic went to this API.", others...)
	d.noteIfGiven(notNeeded, "Not used with this method.", d.unhandledKeys(getBodyKey)...)
}
