package config

import "time"

func defaultHTTP() HTTP {
	return HTTP{
		URL: NewSecret("http://localhost:8080/orders"), Method: "POST", ContentType: "application/json",
		Timeout: 30 * time.Second, ForwardHeaders: []string{"traceparent", "tracestate"},
		Batch:  Batch{MaxRecords: 1, MaxBytes: 1 << 20, Wait: 50 * time.Millisecond, Format: JSONArray},
		Access: defaultAccess(),
	}
}
