package partition

import (
	"fmt"

	"reseek/config"
	"reseek/dlq"
)

// ReferencesLost is the error for commits that rely on a reference topic which is gone.
func ReferencesLost(settings *config.Connector) error {
	return dlq.NeedsOperatorf("reference topic %q was deleted or renamed after group %q committed past the records it "+
		"referred to, so going on could lose them; restore storage.reference_topic, or stop every instance and "+
		"say where to read from, far enough back to cover them: %s",
		settings.Storage.ReferenceTopic, settings.Group, resetCommand(settings))
}

func offsetsLost(settings *config.Connector, p dlq.Partition) error {
	return dlq.NeedsOperatorf("group %q has no offset for %s, though this connector has read it before; the offsets "+
		"expired, or the group was deleted or renamed; restore the group setting, or stop every instance and "+
		"say where to read from: %s", settings.Group, p, resetCommand(settings))
}

func resetCommand(settings *config.Connector) string {
	return fmt.Sprintf("reseek offsets set --connector %s TIME", settings.Name)
}
