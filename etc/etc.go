// Package etc gives the commands the same files that an administrator or a user would copy.
package etc

import "embed"

// Config is the example configuration, with every key commented out.
//
//go:embed commprof.toml
var Config string

// Grants is the SQL that makes the schema and the accounts.
//
//go:embed grants.sql
var Grants string

// Machines holds the presets of `commprof predict`, as machines/NAME.toml.
//
//go:embed machines
var Machines embed.FS
