// Package config defines reseek's settings, and loads them from files and the environment.
//
// A program needs [Load] or [LoadWith], and the [Config] that they return. Many other names are exported
// only so that reseek's packages can share them, and each of those says that it is for reseek's own use.
//
// To read the source, begin with config.go for the types and load.go for the steps of loading:
//
//  1. file.go and env.go check each key against the tree of valid keys (schema.go), and keep its value as text.
//  2. defaults.go copies the defaults section into each connector.
//  3. decode.go parses each text into its field. settings.go lists the settings, with their defaults and descriptions.
//  4. crosscheck.go applies the rules that involve several settings. Each rule is in the file of its feature.
//  5. tablefile.go reads each connector's table of destinations.
//
// No step stops at a problem. They are collected (problems.go), so that one run shows them all.
package config
