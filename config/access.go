package config

// Access says how to reach the HTTP target and prove who is calling.
type Access struct {
	TLS TLS
}

func (a *Access) settings() []setting { return under("http", a.TLS.clientSettings("the target")...) }

func (l *loader) checkAccess(c *Connector) {
	l.checkTLS(&c.HTTP.Access.TLS, connectorPath(c.Name, "http.tls"))
}
