package config

func defaultMapping() Mapping { return Mapping{} }
