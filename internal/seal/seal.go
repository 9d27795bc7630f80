// Package seal encrypts what nodes store, so that only their server can read it. All nodes share one database account, and
// a database shows an account its other sessions' statements.
package seal

import (
	"bytes"
	"crypto/ecdh"
	"crypto/hpke"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// Sealed data is this line, the public key, and what HPKE (RFC 9180) makes. The line is that of a profile from far in the
// future, so a server that knows no seals waits for its upgrade, and does not take the part for a damaged one.
const firstLine = "commprof profile 1001\n"

const keyBytes, tagBytes = 32, 16

// Overhead is how many bytes sealing adds.
const Overhead = len(firstLine) + 2*keyBytes + tagBytes

var (
	// ErrNoKey marks data that may well be sound, and must wait for its private key.
	ErrNoKey = errors.New("a private key is missing")
	// ErrDamaged marks data that its own key does not open.
	ErrDamaged = errors.New("its seal is broken, or was made for another job")
)

// NewKey makes a private key.
func NewKey() string {
	secret := make([]byte, keyBytes)
	_, _ = rand.Read(secret)
	return base64.StdEncoding.EncodeToString(secret)
}

// To seals data to a public key. With none it returns the data as it is. Only the same subject opens it again,
// or whoever saw it could send it in as their own job's, and have the server read it out.
func To(publicKey, subject string, data []byte) ([]byte, error) {
	if publicKey == "" {
		return data, nil
	}
	raw, err := base64.StdEncoding.DecodeString(publicKey)
	if err != nil {
		return nil, fmt.Errorf("the public key: %w", err)
	}
	key, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(raw)
	if err != nil {
		return nil, fmt.Errorf("the public key: %w", err)
	}
	sealed, err := hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(subject), data)
	return bytes.Join([][]byte{[]byte(firstLine), raw, sealed}, nil), err
}

// Keys are a server's private keys.
type Keys struct {
	Newest   string // the public key of the last
	byPublic map[string]hpke.PrivateKey
	lack     error // why any other is not here
}

// Parse takes what came of reading a file with a key on each line. A failure matters only to data that needs a key.
func Parse(path, text string, failure error) Keys {
	keys := Keys{byPublic: map[string]hpke.PrivateKey{}, lack: failure}
	if failure == nil {
		keys.lack = fmt.Errorf("%s does not hold it", path)
	}
	for word := range strings.FieldsSeq(text) {
		raw, _ := base64.StdEncoding.DecodeString(word)
		if key, err := hpke.DHKEM(ecdh.X25519()).NewPrivateKey(raw); err == nil {
			keys.Newest = base64.StdEncoding.EncodeToString(key.PublicKey().Bytes())
			keys.byPublic[keys.Newest] = key
		}
	}
	return keys
}

// Check returns ErrNoKey if what is sealed to the public key cannot be opened.
func (k Keys) Check(publicKey string) error {
	if publicKey != "" && k.byPublic[publicKey] == nil {
		return fmt.Errorf("%w, that of the public key %s: %w", ErrNoKey, publicKey, k.lack)
	}
	return nil
}

// Open returns data that was never sealed as it is.
func (k Keys) Open(subject string, data []byte) ([]byte, error) {
	rest, isSealed := bytes.CutPrefix(data, []byte(firstLine))
	if !isSealed {
		return data, nil
	} else if len(data) < Overhead {
		return nil, ErrDamaged
	}
	publicKey := base64.StdEncoding.EncodeToString(rest[:keyBytes])
	if err := k.Check(publicKey); err != nil {
		return nil, err
	}
	data, err := hpke.Open(k.byPublic[publicKey], hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(subject), rest[keyBytes:])
	if err != nil {
		return nil, ErrDamaged
	}
	return data, nil
}
