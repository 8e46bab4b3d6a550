package spanexport

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const protocolGRPC = "grpc"

// collector is where the environment wants spans sent. The exporter reads the details itself.
type collector struct {
	protocol string // empty if tracing is off
	origin   string // empty for the exporter's default
	secrets  []string
}

// environment returns a variable's value.
type environment func(name string) string

// otlp returns an exporter's setting, for which the variable for traces outranks the general one.
func (env environment) otlp(setting string) (name, value string) {
	for _, prefix := range [...]string{"OTEL_EXPORTER_OTLP_TRACES_", "OTEL_EXPORTER_OTLP_"} {
		name = prefix + setting
		value = strings.TrimSpace(env(name))
		if value != "" {
			break
		}
	}
	return name, value
}

func (env environment) list(name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(env(name)), ",", " "))
}

// collector differs from OpenTelemetry's specification in one way: tracing is off unless an exporter or an endpoint is named.
func (env environment) collector() (collector, error) {
	exporters := env.list("OTEL_TRACES_EXPORTER")
	endpointName, endpoint := env.otlp("ENDPOINT")
	switch {
	case slices.Contains(env.list("OTEL_SDK_DISABLED"), "true"), slices.Contains(exporters, "none"), len(exporters) == 0 && endpoint == "":
		return collector{}, nil
	case len(exporters) > 0 && !slices.Contains(exporters, "otlp"):
		return collector{}, errors.New("OTEL_TRACES_EXPORTER names no exporter that reseek has; write otlp or none")
	}
	protocolName, protocol := env.otlp("PROTOCOL")
	switch protocol {
	case "":
		protocol = "http/protobuf"
	case "http/protobuf", "http/json", protocolGRPC:
	default:
		return collector{}, fmt.Errorf("%s is %q; write http/protobuf, http/json or grpc", protocolName, protocol)
	}
	_, headers := env.otlp("HEADERS")
	to := collector{protocol: protocol, secrets: secretsInHeaders(headers)}
	if endpoint == "" {
		return to, nil
	}
	// Given an endpoint that it cannot read, the exporter would use its default.
	address, err := url.Parse(endpoint)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return collector{}, fmt.Errorf("%s is not an HTTP URL; write one such as http://collector:4318, also for grpc", endpointName)
	}
	to.origin = address.Scheme + "://" + address.Host
	to.secrets = append(to.secrets, secretsIn(strings.Split(address.EscapedPath(), "/"))...)
	return to, nil
}

func secretsInHeaders(headers string) (secrets []string) {
	for header := range strings.SplitSeq(headers, ",") {
		_, escaped, _ := strings.Cut(header, "=")
		value, _ := url.PathUnescape(escaped) // else the exporter does not send it
		secrets = append(secrets, secretsIn(strings.Fields(value))...)
	}
	return secrets
}

// secretsIn returns the words that are long enough to be secrets, and so leaves out words such as "Bearer" and "traces".
func secretsIn(words []string) []string {
	const minSecret = 8
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < minSecret })
}
