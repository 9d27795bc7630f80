package calls

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestFormsAreSpeltOut(t *testing.T) {
	const table = "[collective]\nReduce_scatter | cip | buf comm | before rule(comm)\n[traits]\nOdd | Reduce_*"
	got, err := parse(table, "Reduce_scatter | | hook(KIND, traffic, buf)")
	if err != nil {
		t.Fatal(err)
	}
	var forms []string
	for _, call := range got {
		forms = append(forms, fmt.Sprintf("%s %d %t", call.Name, len(call.Parameters), call.Persistent))
		shared := fmt.Sprintln(call.Family, call.Large, call.Traits, call.Rule.When,
			call.Rule.Name, call.Rule.Arguments, call.After.Arguments)
		if shared != "collective true [Odd] before rule [comm] [KIND traffic buf]\n" {
			t.Errorf("%s: %s", call.Name, shared)
		}
	}
	if !slices.Equal(forms, []string{"MPI_Reduce_scatter 2 false", "MPI_Ireduce_scatter 3 false", "MPI_Reduce_scatter_init 4 true"}) {
		t.Errorf("got %q", forms)
	}
}

func TestBadRowsNameTheirLine(t *testing.T) {
	for _, row := range []string{"Send | c | a", "Send | z | a |", "Send | | a | send(b)", "Send | | a | send"} {
		if _, err := parse("[send]\n"+row, ""); err == nil || !strings.HasPrefix(err.Error(), "calls.txt:2: ") {
			t.Errorf("%q: %v", row, err)
		}
	}
	for _, row := range []string{"Send | send(a)", "Sand | | send(a)", "Send | send(b) |", "Send | | send"} {
		if _, err := parse("[send]\nSend | | a |", "\n"+row); err == nil || !strings.HasPrefix(err.Error(), "traced.txt:2: ") {
			t.Errorf("%q: %v", row, err)
		}
	}
}
