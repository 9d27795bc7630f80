package traffic

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"commprof/profile"
)

func TestOfKeepsOnlyWorldRanks(t *testing.T) {
	got := Of(&profile.World{Size: 3, Ranks: []profile.Rank{
		{Rank: 0, Peers: []profile.Peer{{To: profile.PeerOutside, Bytes: 1}, {To: profile.PeerOther, Bytes: 2}, {To: 1, Bytes: 3}}},
		{Rank: 2},
	}})
	if diff := cmp.Diff(Matrix{3, []Edge{{0, 1, 3}}, []Span{{1, 2}}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRowsSortAndSumWithoutChangingTheMatrix(t *testing.T) {
	matrix := Matrix{Ranks: 3, Edges: []Edge{{2, 0, 5}, {1, 1, 9}, {0, 2, 0}, {0, 1, 1}, {2, 0, 6}}}
	want := Rows{Edges: []Edge{{0, 1, 1}, {2, 0, 11}}, Start: []int{0, 1, 1, 2}, Bytes: 12, SelfBytes: 9}
	if diff := cmp.Diff(want, matrix.Rows()); diff != "" || matrix.Edges[0].Bytes != 5 {
		t.Error(diff, matrix)
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const plain = "from,to,bytes\n0,1,1500\n2,0,7\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	want := Matrix{Ranks: 3, Edges: []Edge{{0, 1, 1500}, {2, 0, 7}}}
	for _, text := range []string{
		plain, "\ufeff" + plain, utf16, "0,1,1500\n2,0,7", "From;To;Bytes\r\n0;1;1,5E+03\r\n;;\r\n\r\n2;0;7,0\r\n",
		`"from","to","bytes"` + "\n" + `"0", "1", "1500"` + "\n2 , 0 , 7,\n", "bytes,messages,dst,src\n1500,3,1,0\n7,1,0,2\n",
		"Traffic of run 3\n\n" + plain, "# from to bytes\n 0  1  1500\n# note\n 2  0     7\n", ",to,from,bytes\n0,1,0,1500\n1,0,2,7\n",
		"# 3 ranks, 2 edges, by hand\n0,1,1500\n#1,1,1\n2,0,7\n",
	} {
		if got, err := ReadCSV(strings.NewReader(text)); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func TestCSVMistakesNameTheirLine(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                  "no rows of from,to,bytes",
		"PK\x03\x04\x00":                    "not text",
		"from,to,bytes\r0,1,2\r":            "Unix or Windows line ends",
		"a,b,c\n0,1,2\n":                    `line 1: from is "a"`,
		"O,1,2\n1,0,2\n":                    "line 1:",
		"0,1,2,3\n":                         "found 4; a header must name from, to and bytes",
		"title\nfrom,to,bytes\n\n0,-1,2\n":  `line 4: to is "-1"`,
		"0,1,2\n#N/A,0,2\n":                 `line 2: from is "#N/A"`,
		"0,1,2\n1,0\n":                      "line 2: expected 3 values",
		"0,1,2\n1,0,12,000\n":               "line 2: expected 3 values",
		"0;1;12.000\n":                      `line 1: bytes is "12.000"`,
		"0,1,1.5\n":                         `line 1: bytes is "1.5"`,
		"0,1,NaN\n":                         `line 1: bytes is "NaN"`,
		"0,1,2\n1,\"0,2\n":                  "line 2: extraneous or missing",
		"0,4294967297,2\n":                  "line 1: rank 4294967297 is beyond",
		"0,1,18446744073709551615\n1,0,1\n": "line 2: the bytes add up to more",
	} {
		if _, err := ReadCSV(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
