package config

func defaultKafkaTarget() KafkaTarget { return KafkaTarget{} }
