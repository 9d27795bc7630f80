package store

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// IsBusy reports whether the database turned a caller away only because others were there first.
func IsBusy(err error) bool {
	const tooManyConnections, tooManyOfUser, limitReached, deadlock = 1040, 1203, 1226, 1213
	serverError, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains([]uint16{tooManyConnections, tooManyOfUser, limitReached, deadlock}, serverError.Number)
}

// IsPoison reports whether the database refused a record for its values, so that no retry can store it. A missing
// grant or table, or a full disk, is not the record's fault.
func IsPoison(err error) bool {
	const dataException, incorrectString = "22", 1366
	serverError, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (strings.HasPrefix(string(serverError.SQLState[:]), dataException) || serverError.Number == incorrectString)
}
