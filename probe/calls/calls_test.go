package calls

import (
	"fmt"
	"strings"
	"testing"
)

func TestFormsAreSpeltOut(t *testing.T) {
	got, err := parse("[collective]\nReduce_scatter | cip | buf comm | before rule(comm)")
	if err != nil {
		t.Fatal(err)
	}
	var forms []string
	for _, call := range got {
		forms = append(forms, fmt.Sprint(call.Name, " ", call.Family, " ", len(call.Parameters), call.Large, call.Role == Persistent, call.Rule))
	}
	want := "MPI_Reduce_scatter collective 2 true false {rule [comm] before}; MPI_Ireduce_scatter collective 3 true false {rule [comm] before}; " +
		"MPI_Reduce_scatter_init collective 4 true true {rule [comm] before}"
	if strings.Join(forms, "; ") != want {
		t.Errorf("got %s", strings.Join(forms, "; "))
	}
}

func TestBadRowsNameTheirLine(t *testing.T) {
	for _, row := range []string{"Send | c | a", "Send | z | a |", "Send | | a | send(b)", "Send | | a | send"} {
		if _, err := parse("[send]\n" + row); err == nil || !strings.HasPrefix(err.Error(), "calls.txt:2: ") {
			t.Errorf("%q: %v", row, err)
		}
	}
}
