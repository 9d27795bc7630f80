package slurm

import (
	"strings"
	"testing"
)

func FuzzAccounting(f *testing.F) {
	for _, seed := range []string{
		rows("7~5_2~1001~ann~a|b~phys~main~RESIZING~0:0~n[1-2]~2~8~100~160~",
			"7.0+1~5_2.0+1~~~app~phys~~FAILED~0:15~r[1-2]n[08-10,12]~2~8~101~161~"),
		rows("8~8+0~1~ann~a~p~m~COMPLETED~0:0~n1~1~1~100~160~", "9~8+1~1~ann~a~p~m~CANCELLED by 1~0:0~n2~1~1~100~Unknown~"),
	} {
		if _, err := parseAccounting(seed, "|X|"); err != nil {
			f.Fatalf("a seed that is refused leads nowhere: %v", err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, output string) {
		jobs, err := parseAccounting(output, "|X|")
		if err != nil && jobs != nil {
			t.Errorf("%d jobs came with the error %v", len(jobs), err)
		}
		for _, job := range jobs {
			ExpandHosts(job.Nodes)
		}
	})
}

func FuzzAJobsNameCannotForgeAField(f *testing.F) {
	f.Add("a|b\n7.0|")
	f.Fuzz(func(t *testing.T, name string) {
		const delimiter = "|UNGUESSABLE|"
		if strings.Contains(name, delimiter[1:len(delimiter)-1]) {
			t.Skip("the real delimiter is random, so no name can hold it")
		}
		fields := strings.Split("7~7~1001~ann~NAME~phys~main~COMPLETED~0:0~n1~1~8~100~160~~~~~~~\n", "~")
		fields[columnName] = name
		jobs, err := parseAccounting(strings.Join(fields, delimiter), delimiter)
		if err != nil || len(jobs) != 1 || jobs[0].Name != name || jobs[0].UID != 1001 || jobs[0].Account != "phys" {
			t.Errorf("%+v, %v", jobs, err)
		}
	})
}

func FuzzHostList(f *testing.F) {
	f.Add("gpu3,rack[1-2]n[08-10,12]")
	f.Add("n[9223372036854775806-9223372036854775807]")
	f.Add("n[" + strings.Repeat("1-999999,", 1000) + "1]")
	f.Fuzz(func(t *testing.T, list string) {
		if hosts := ExpandHosts(list); len(hosts) > maxHosts {
			t.Errorf("%d hosts", len(hosts))
		}
	})
}
