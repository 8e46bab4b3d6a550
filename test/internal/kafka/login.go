package kafka

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// AddLoginListener restarts the broker with a second listener, at addr, that wants SASL/SCRAM and knows no user.
func (b *Broker) AddLoginListener(addr string) error {
	if err := b.Stop(); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(b.dir, "server.properties"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	// The last line for a name wins.
	_, err = fmt.Fprintf(file, `listeners=PLAINTEXT://%[1]s,LOGIN://%[2]s,CONTROLLER://%[3]s
advertised.listeners=PLAINTEXT://%[1]s,LOGIN://%[2]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,LOGIN:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.login.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
`, b.Addr(), addr, b.ControllerAddr())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return b.Start()
}

// ControllerAddr returns the address of the node's controller, which is not for clients.
func (b *Broker) ControllerAddr() string { return b.controller.Addr }
