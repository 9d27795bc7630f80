package store

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// Error numbers of the server.
const (
	rowChanged    = 1020
	noSuchSchema  = 1049
	duplicateKey  = 1062
	commandDenied = 1142
	noSuchTable   = 1146
	deadlock      = 1213
	rightDenied   = 1227
	noSuchRoutine = 1305
	routineDenied = 1370
	noSuchDefiner = 1449
	signalled     = 1644
)

func isServerError(err error, numbers ...uint16) bool {
	serverError, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, serverError.Number)
}

// IsBusy reports whether the database turned a caller away only because others were there first.
func IsBusy(err error) bool {
	const tooManyConnections, tooManyOfUser, limitReached = 1040, 1203, 1226
	return isServerError(err, tooManyConnections, tooManyOfUser, limitReached, deadlock)
}

// IsDenied reports whether the database answered, but lacks the account, its password, its rights or its schema.
func IsDenied(err error) bool {
	const toSchema, toServer, toHost, toColumn, withoutPassword = 1044, 1045, 1130, 1143, 1698
	return isServerError(err, toSchema, toServer, noSuchSchema, toHost, commandDenied, toColumn, withoutPassword,
		noSuchRoutine, routineDenied, noSuchDefiner)
}

// IsBadValue reports whether the database refused a record for its values, so that no retry can store it. A missing
// grant or table, or a full disk, is not the record's fault.
func IsBadValue(err error) bool {
	const dataException, incorrectString = "22", 1366
	serverError, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (strings.HasPrefix(string(serverError.SQLState[:]), dataException) || serverError.Number == incorrectString)
}
