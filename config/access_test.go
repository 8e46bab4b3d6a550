package config

func defaultAccess() Access { return Access{} }
