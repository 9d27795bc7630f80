package words

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w+=/.,:@%-]+$`)

// Shell writes words as a shell would need them.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
