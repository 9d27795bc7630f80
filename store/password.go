package store

import (
	"crypto/rand"
	"regexp"
)

// NewPassword has each kind of character that a database can insist on, and no four letters in a row for its dictionary to find.
func NewPassword() string {
	return regexp.MustCompile(`.{1,3}`).ReplaceAllString(rand.Text(), "$0-") + "x7Q"
}
