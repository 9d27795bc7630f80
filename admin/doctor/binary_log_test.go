package doctor

import (
	"fmt"
	"strings"
	"testing"

	"commprof/internal/config"
	"commprof/test/mysqld"
)

func TestLiveDataInTheBinaryLogIsTold(t *testing.T) {
	for option, isTold := range map[string]bool{"--log-bin=changes": true, "--skip-log-bin": false} {
		v := visit{settings: config.Defaults()}
		v.settings.Database = config.Database{
			Address: mysqld.Start(t, option, "--server-id=1").Socket, Name: "test", Collector: config.Account{User: "root"},
		}
		if said := fmt.Sprint(v.binaryLog(t.Context())); strings.Contains(said, "root_live") != isTold {
			t.Errorf("with %s and no live schema: %s", option, said)
		}
	}
}
