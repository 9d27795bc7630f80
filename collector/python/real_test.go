package python

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"commprof/profile"
)

const patience = 20 * time.Second

// pythons finds the working interpreters, from 3.9, in the folders of PATH and COMMPROF_TEST_PYTHONS.
func pythons(t testing.TB) (paths []string) {
	isPython := regexp.MustCompile(`/python3\.(9|\d\d)t?$`)
	for _, folder := range filepath.SplitList(os.Getenv("PATH") + ":" + os.Getenv("COMMPROF_TEST_PYTHONS")) {
		found, _ := filepath.Glob(filepath.Join(folder, "python3.*"))
		for _, path := range slices.DeleteFunc(found, func(path string) bool { return !isPython.MatchString(path) }) {
			// pyenv has a script for each version, which fails unless that version is selected.
			executable, err := exec.Command(path, "-c", "import ctypes, os, sys; print(os.path.realpath(sys.executable), end='')").Output()
			// conda's free-threaded builds are there twice, with and without the t.
			isListed := slices.Contains(paths, string(executable)) || slices.Contains(paths, strings.TrimSuffix(string(executable), "t"))
			if err == nil && !isListed {
				paths = append(paths, string(executable))
			}
		}
	}
	if len(paths) == 0 {
		t.Skip("there is no python3.N on PATH or in COMMPROF_TEST_PYTHONS")
	}
	return paths
}

func versionOf(t testing.TB, python string) string {
	version, err := exec.Command(python, "-c", "import sys; print(sys.version.split()[0] + sys.abiflags, end='')").Output()
	check(t, err)
	return string(version)
}

func eachPython(t *testing.T, test func(t *testing.T, python string)) {
	for _, python := range pythons(t) {
		t.Run(versionOf(t, python), func(t *testing.T) { test(t, python) })
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scene is a running testdata/scenes.py.
type scene struct {
	told struct {
		Process      int
		IsMain       bool
		StackPointer uint64
		Symbols      Symbols
		Frames       []profile.Frame
	}
	input       io.Writer
	output      *json.Decoder
	memory      *os.File
	reads       int
	interpreter *Interpreter
}

func startScene(t testing.TB, python, name, where string) *scene {
	command := exec.Command(python, "-W", "ignore", "testdata/scenes.py", name, where)
	command.Stderr, command.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	input, err := command.StdinPipe()
	check(t, err)
	output, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	t.Cleanup(func() { _, _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL), command.Wait() })
	s := &scene{input: input, output: json.NewDecoder(bufio.NewReader(output))}
	check(t, s.output.Decode(&s.told))
	if s.memory, err = os.Open(fmt.Sprintf("/proc/%d/mem", s.told.Process)); os.IsPermission(err) {
		t.Skip("this system does not let a process read its child's memory")
	}
	check(t, err)
	t.Cleanup(func() { _ = s.memory.Close() })
	s.interpreter, err = Attach(s, s.told.Symbols)
	check(t, err)
	return s
}

func (s *scene) ReadAt(data []byte, address int64) (int, error) {
	s.reads++
	return s.memory.ReadAt(data, address)
}

func (s *scene) stack() ([]*profile.Frame, error) {
	return s.interpreter.Stack(s.told.IsMain, s.told.StackPointer)
}

func describe(frames []*profile.Frame) (text string) {
	for _, frame := range frames {
		text += fmt.Sprintf("%s %s:%d\n", frame.Function, frame.File, frame.Line)
	}
	return text
}

// await returns the stack once the thread has come back from announcing it.
func (s *scene) await(t testing.TB) []*profile.Frame {
	t.Helper()
	var want []*profile.Frame
	for at := range min(len(s.told.Frames), mostFrames) {
		want = append(want, &s.told.Frames[at])
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		got, err := s.stack()
		if err == nil && describe(got) == describe(want) {
			return got
		}
		if time.Now().After(deadline) {
			t.Fatalf("got %v and\n%swant\n%s", err, describe(got), describe(want))
		}
	}
}

func TestAStackIsWhatPythonItselfSees(t *testing.T) {
	names := strings.Fields(`loop sleep native callback generators coroutines expression importing recursion deep constructor
		größe fork stranger`)
	eachPython(t, func(t *testing.T, python string) {
		for _, name := range names {
			for _, where := range []string{"main", "thread"} {
				t.Run(name+" in "+where, func(t *testing.T) {
					s := startScene(t, python, name, where)
					first := s.await(t)
					for range 2 * mostUses {
						if again, err := s.stack(); err != nil || !slices.Equal(first, again) {
							t.Fatalf("the frames were\n%sand now are others: %v\n%s", describe(first), err, describe(again))
						}
					}
				})
			}
		}
	})
}

func TestThreadsAreToldApartAndLibrariesNamed(t *testing.T) {
	eachPython(t, func(t *testing.T, python string) {
		s := startScene(t, python, "sleep", "thread")
		frames := s.await(t)
		own, standard := profile.Module{Kind: profile.ModuleScript}, profile.Module{Kind: profile.ModuleScript, Library: "Python"}
		if frames[0].Function != "sleep" || frames[0].Module != own || frames[1].Module != standard {
			t.Errorf("the second thread has %+v and %+v", frames[0], frames[1])
		}
		for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
			if main, err := s.interpreter.Stack(true, 0); len(main) == 1 && main[0].Function == "<module>" {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("the main thread has %v and\n%s", err, describe(main))
			}
		}
	})
}

func TestReusedAddressesGiveNoOldFrames(t *testing.T) {
	eachPython(t, func(t *testing.T, python string) {
		for _, name := range []string{"generated", "successors"} {
			s := startScene(t, python, name, "main")
			for range 20 {
				old := describe(s.await(t))
				_, err := io.WriteString(s.input, "\n")
				check(t, err)
				check(t, s.output.Decode(&s.told))
				if frames, _ := s.stack(); describe(frames) == old {
					t.Fatalf("%s: the stack is still\n%s", name, old)
				}
			}
		}
	})
}

func TestAWarmCacheNeedsFewReads(t *testing.T) {
	eachPython(t, func(t *testing.T, python string) {
		s := startScene(t, python, "recursion", "main")
		frames := s.await(t)
		const calls, codes, others = 100, 3, 8
		s.reads = 0
		for range calls {
			s.await(t)
		}
		most := codes + others
		if s.interpreter.layout.minor < 11 {
			most += len(frames)
		}
		if s.reads > most*calls {
			t.Errorf("%d calls took %d reads", calls, s.reads)
		}
	})
}

func TestAStackThatChangesGivesOnlyItsOwnFunctions(t *testing.T) {
	eachPython(t, func(t *testing.T, python string) {
		s := startScene(t, python, "busy", "main")
		isPossible := regexp.MustCompile(`^((left|right) \S+\n)?busy \S+\n<module> \S+\n$`)
		counts := map[string]int{}
		for deadline := time.Now().Add(patience); counts["left"] < 2000 || counts["right"] < 2000; {
			frames, err := s.stack()
			switch text := describe(frames); {
			case time.Now().After(deadline):
				t.Fatalf("the innermost functions were only %v", counts)
			case err != nil || strings.Contains(text, "announce"):
				counts["failed"]++
			case isPossible.MatchString(text):
				counts[frames[0].Function]++
			case counts["left"] > 0:
				t.Fatalf("the stack cannot be\n%s", text)
			}
		}
	})
}

func TestLinesAreThoseThatPythonFinds(t *testing.T) {
	eachPython(t, func(t *testing.T, python string) {
		output, err := exec.Command(python, "-W", "ignore", "testdata/tables.py").Output()
		check(t, err)
		compared := 0
		for text := range bytes.Lines(output) {
			var code struct {
				Minor, First int
				Name         string
				Table        []byte
				Lines        []int
			}
			check(t, json.Unmarshal(text, &code))
			whole := decodeLines(code.Minor, code.Table, code.First, true)
			half := decodeLines(code.Minor, code.Table[:len(code.Table)/2], code.First, false)
			for index, want := range code.Lines {
				if want < 0 {
					continue
				}
				compared++
				if got, cut := whole.at(uint64(index)), half.at(uint64(index)); got != want || cut != want && cut != 0 {
					t.Fatalf("instruction %d of %s is on line %d, not %d, or %d by half the table", index, code.Name, want, got, cut)
				}
			}
		}
		if compared < 5000 {
			t.Errorf("only %d instructions were compared", compared)
		}
	})
}

func cpuTime(b *testing.B) int64 {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func BenchmarkStack(b *testing.B) {
	for _, python := range pythons(b) {
		for _, name := range []string{"sleep", "coroutines", "recursion", "stranger"} {
			b.Run(versionOf(b, python)+"/"+name, func(b *testing.B) {
				s := startScene(b, python, name, "main")
				frames := s.await(b)
				s.reads = 0
				before := cpuTime(b)
				for b.Loop() {
					_, err := s.stack()
					check(b, err)
				}
				b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N), "cpu-ns/op")
				b.ReportMetric(float64(len(frames)), "frames")
				b.ReportMetric(float64(s.reads)/float64(b.N), "reads/op")
			})
		}
	}
}
