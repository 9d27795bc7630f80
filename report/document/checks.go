package document

// Checks is a list of things that were looked at. Only the text back end draws it.
type Checks []Check

// Check is how one came out. Its Fix may hold a command, so no back end may break it.
type Check struct{ Status, Name, Text, Fix string }

// Kind names the block for templates.
func (Checks) Kind() string { return "checks" }
