package api

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strings"
	"time"
)

// Where Slurm has auth/slurm, its daemons do what MUNGE's does. On a socket they sign a token for the user whom the kernel names,
// and check one. This speaks that protocol, SACK, which has not changed from 23.11 to 26.05. So commprof needs no key of Slurm's.
const (
	sackScheme = "Slurm "

	sackVersion = 40 << 8 // that of 23.11
	sackCreate  = 64001
	sackVerify  = 64002
)

var errNoSack = errors.New("no daemon of Slurm's vouches for users on this host")

// sackToken holds the claims that matter here.
type sackToken struct {
	UID     *uint32 `json:"uid"`
	Cluster string  `json:"cluster"`
	Payload []byte  `json:"payload"`
}

// claimsOf reads a JSON Web Token, and does not check it.
func claimsOf(token string) (claims sackToken, _ error) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return claims, errors.New("that is no token of Slurm's")
	}
	text, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil {
		return claims, err
	}
	return claims, json.Unmarshal(text, &claims)
}

// signBySlurm returns errNoSack too if the daemon is another cluster's, whose token this server must not get.
func signBySlurm(ctx context.Context, cluster, purpose string) (string, error) {
	const anyoneMayCheck = math.MaxUint32
	answer, err := askSack(ctx, cluster, sackCreate, appendCounted(binary.BigEndian.AppendUint32(nil, anyoneMayCheck), purpose))
	if err != nil {
		return "", err
	}
	token := strings.TrimSuffix(string(answer[4:]), "\x00") // after its length
	claims, err := claimsOf(token)
	if cluster != "" && claims.Cluster != "" && !strings.EqualFold(claims.Cluster, cluster) {
		return "", errNoSack
	}
	return token, err
}

// checkBySlurm returns the uid of a token that is genuine, fresh, and made for the purpose.
func checkBySlurm(ctx context.Context, cluster, token, purpose string) (uint32, error) {
	claims, err := claimsOf(token)
	if err != nil || claims.UID == nil || string(claims.Payload) != purpose {
		return 0, errors.New("the token of Slurm's was made for something else")
	}
	answer, err := askSack(ctx, cluster, sackVerify, appendCounted(nil, token+"\x00"))
	if err != nil {
		return 0, err
	} else if binary.BigEndian.Uint32(answer) != 0 {
		return 0, errSackRefuses
	}
	return *claims.UID, nil
}

var errSackRefuses = errors.New("the daemon of Slurm's refuses; see that both hosts have the same slurm.key and the same time")

func appendCounted(message []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32(message, uint32(len(text))), text...)
}

// askSack returns at least four bytes. The daemon hangs up after its answer, and newer ones refuse by hanging up at once.
func askSack(ctx context.Context, cluster string, call uint32, body []byte) ([]byte, error) {
	connection, err := dialSack(ctx, cluster)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	_ = connection.SetDeadline(time.Now().Add(10 * time.Second))
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(nil, sackVersion), uint32(8+len(body)))
	if _, err := connection.Write(append(binary.BigEndian.AppendUint32(header, call), body...)); err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(io.LimitReader(connection, 1<<20))
	if err != nil {
		return nil, fmt.Errorf("the daemon of Slurm's does not answer: %w", err)
	} else if len(answer) < 4 {
		return nil, errSackRefuses
	}
	return answer, nil
}

// dialSack looks where Slurm's commands do: for sackd or slurmd, then slurmctld, then slurmdbd.
func dialSack(ctx context.Context, cluster string) (net.Conn, error) {
	paths := []string{os.Getenv("SLURM_SACK_SOCKET")}
	if paths[0] == "" {
		paths = nil
		for _, folder := range []string{"slurm-" + cluster, "slurm", "slurmctld", "slurmdbd"} {
			paths = append(paths, "/run/"+folder+"/sack.socket")
		}
	}
	for _, path := range paths {
		if connection, err := new(net.Dialer).DialContext(ctx, "unix", path); err == nil {
			return connection, nil
		}
	}
	return nil, errNoSack
}
