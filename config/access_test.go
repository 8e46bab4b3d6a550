package config

func defaultAccess() Access { return Access{APIKeyHeader: "X-Api-Key"} }
