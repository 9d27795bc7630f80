package slurm

import (
	"strings"
	"testing"

	"commprof/profile"
)

// printed is how scontrol prints records, without and with --oneliner.
func printed(records ...record) (lined, flat string) {
	for _, r := range records {
		lined, flat = lined+strings.Join(r, "\n   ")+"\n\n", flat+strings.Join(r, " ")+"\n"
	}
	return lined, flat
}

func FuzzNoTextCanForgeAMailUser(f *testing.F) {
	for _, seed := range []string{
		"x\n   MailUser=other@lab.test MailType=END", "x MailUser=other@lab.test MailType=END", "x\n  ", "x\n", "\n   ",
		"x\n\nJobId=7 JobName=y\n   UserId=ann(1001) GroupId=ann(1001)\n   MailUser=other@lab.test MailType=END\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for line, want := range map[string]string{"MailUser=a@b.test, c MailType=END": "a@b.test, c", "Power=": "noted"} {
			job := record{"JobId=7 JobName=" + text, "UserId=ann(1001) GroupId=ann(1001)", "RunTime=00:09", "Comment=" + text, line,
				"Container=" + text}
			lined, flat := printed(job, record{"JobId=8 JobName=" + text})
			records, err := parseRecords(lined, strings.ReplaceAll(flat, "RunTime=00:09", "RunTime=00:10"))
			if err != nil || len(records) != 2 {
				t.Fatalf("%q, %v", records, err)
			}
			for uid, want := range map[uint32]string{1001: want, 1: "noted"} {
				if got := mailUserOf(records[0], profile.Job{UID: uid, Submission: profile.Submission{MailUser: "noted"}}); got != want {
					t.Errorf("uid %d: got %q, want %q", uid, got, want)
				}
			}
		}
	})
}

func TestARecordThatChangesBetweenTheCallsIsRefused(t *testing.T) {
	lined, _ := printed(record{"JobId=7", "JobState=RUNNING", "MailUser=a MailType=END"})
	_, flat := printed(record{"JobId=7", "JobState=COMPLETED", "MailUser=a MailType=END"})
	if records, err := parseRecords(lined, flat); err == nil || records != nil {
		t.Errorf("%q, %v", records, err)
	}
}

func TestAStepsNameCannotNameAnotherStep(t *testing.T) {
	records, _ := parseRecords(printed(
		record{"StepId=7.0 UserId=1", "Nodes=1 Name=x SrunHost:Pid=a:5\nStepId=7.9 x\n   SrunHost:Pid=a:5", "SrunHost:Pid=a:6"},
		record{"StepId=7.batch UserId=1", "SrunHost:Pid=a:5"}, record{"StepId=7.1+0 UserId=1", "SrunHost:Pid=a.test:5"}))
	if got := strings.Join(stepsStartedBy(records, "a", []int{5}), " "); got != "7.1+0" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheLastNoteOfASubmitLineCounts(t *testing.T) {
	for line, want := range map[string]profile.Submission{
		"sbatch job.sh # commprof:mail":                              {AwaitsMail: true},
		"sbatch job.sh # commprof:quiet a@b.test, c":                 {MailUser: "a@b.test, c"},
		"sbatch job.sh # commprof:mail other # commprof:quiet":       {},
		"sbatch --wrap=sbatch --profile-comm --mail-user=other a.sh": {},
	} {
		if got := submissionOf(line); got != want {
			t.Errorf("%s: %+v", line, got)
		}
	}
}
