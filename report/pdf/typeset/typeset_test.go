package typeset

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/sys/unix"

	"commprof/test/rig"
)

func isASCII(r rune) bool { return r < 0x80 }

// shown is the text from left to right.
func shown(pieces []Piece) (text string) {
	for _, piece := range pieces {
		text += piece.Text
	}
	return text
}

// The fonts are those that the packages ask for.
func TestEveryScriptIsDrawn(t *testing.T) {
	setter := New(isASCII, SystemFolders())
	for _, name := range []string{
		"λόγος", "счёт", "气候", "繁體", "よほうデータ", "기후", "محاكاة", "בְּרֵאשִׁית", "क्षेत्रीय", "น้ำท่วม", "தமிழ்", "🚀❤️👍🏽", "🧪",
	} {
		for _, piece := range setter.Line(name) {
			if piece.Kind != Outlined || !slices.ContainsFunc(piece.Glyphs, func(g Glyph) bool { return len(g.Outline) > 0 }) {
				t.Errorf("%s: %+q is not drawn; has scripts/install-packages run?", name, piece.Text)
			}
		}
	}
}

func TestLettersJoin(t *testing.T) {
	setter := New(isASCII, SystemFolders())
	joined := setter.Line("ببب")
	if len(joined) != 3 || reflect.DeepEqual(joined[0].Glyphs, joined[2].Glyphs) {
		t.Error("an Arabic letter looks the same at both ends of a word")
	}
	consonant, syllable := setter.Line("क")[0].Glyphs, setter.Line("कि")[0].Glyphs
	if len(syllable) != 2 || len(consonant) != 1 || !reflect.DeepEqual(syllable[1].Outline, consonant[0].Outline) {
		t.Error("the Devanagari short i does not stand before its consonant")
	}
}

func TestRightToLeftTextIsTurnedAndNumbersAreNot(t *testing.T) {
	const a, b, c, arabic, one, two = "\u05d0", "\u05d1", "\u05d2", "\u0639", "\u0661", "\u0662"
	for _, folders := range [][]string{nil, SystemFolders()} {
		setter := New(isASCII, folders)
		for text, want := range map[string]string{
			"job " + a + b + " " + c + " ended.": "job " + c + " " + b + a + " ended.",
			a + " 1,024.5% " + b:                 b + " 1,024.5% " + a,
			a + b + "_12 on 8 ranks":             "12_" + b + a + " on 8 ranks",
			"/x/" + a + " (" + b + c + ")/y":     "/x/(" + c + b + ") " + a + "/y",
			a + b + ": 16 CPUs":                  b + a + ": 16 CPUs",
			a + "<" + b:                          b + ">" + a,
			"x " + one + two + " " + arabic:      "x " + arabic + " " + one + two,
		} {
			if got := shown(setter.Line(text)); got != want {
				t.Errorf("%+q is shown as %+q", text, got)
			}
		}
	}
}

func TestDamagedFontsArePassedOver(t *testing.T) {
	folder := t.TempDir()
	rig.Check(t, unix.Mkfifo(filepath.Join(folder, "a-pipe.ttf"), 0o600))
	damaged := map[string][]byte{"a-empty.otf": nil, "a-text.ttc": []byte("ttcf, but not"), "a-cut.ttf": goregular.TTF[:9000]}
	for name, content := range damaged {
		rig.Check(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	kinds := func() (kinds []Kind) {
		for _, piece := range New(isASCII, []string{folder, folder + "/absent"}).Line("aλ气") {
			kinds = append(kinds, piece.Kind)
		}
		return kinds
	}
	if got := kinds(); !slices.Equal(got, []Kind{Plain, Missing, Missing}) {
		t.Errorf("with no sound font: %v", got)
	}
	rig.Check(t, os.WriteFile(filepath.Join(folder, "z.TTF"), goregular.TTF, 0o600))
	if got := kinds(); !slices.Equal(got, []Kind{Plain, Outlined, Missing}) {
		t.Errorf("with one: %v", got)
	}
}
