package typeset

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"unicode"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/font/opentype/tables"
	"github.com/go-text/typesetting/harfbuzz"
)

// SystemFolders are where the XDG specification puts fonts, and the user's older ~/.fonts.
func SystemFolders() (folders []string) {
	for _, data := range filepath.SplitList(cmp.Or(os.Getenv("XDG_DATA_DIRS"), "/usr/local/share")) {
		folders = append(folders, filepath.Join(data, "fonts"))
	}
	if home, err := os.UserHomeDir(); err == nil {
		folders = append(folders, filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), home+"/.local/share"), "fonts"), home+"/.fonts")
	}
	return append(folders, "/usr/share/fonts") // even if an environment module has set XDG_DATA_DIRS to its own folder alone
}

// fontFile is read in two steps, as most files are only asked whether they have a character.
// The library's own scanner would read every font, and needs a cache on the disk.
type fontFile struct {
	path           string
	opened, loaded bool
	characters     font.Cmap      // nil if the file is of no use
	shaper         *harfbuzz.Font // likewise
}

// findFonts lists the best first: upright sans-serif faces, which suit the rest of the page, and last those made of pixels.
func findFonts(folders []string) []*fontFile {
	isFont := regexp.MustCompile(`(?i)\.(ttf|otf|ttc|otc)$`)
	flaws := []*regexp.Regexp{ // the worst first
		regexp.MustCompile(`(?i)unifont`),
		regexp.MustCompile(`(?i)bold|italic|oblique|light|thin|black|medium|condensed|mono|nastaliq`),
		regexp.MustCompile(`(?i)serif|math|dejavu|naskh|kufi|looped|rashi`),
	}
	ranks := map[string]int{}
	for _, folder := range folders {
		_ = filepath.WalkDir(folder+"/", func(path string, _ fs.DirEntry, _ error) error {
			if !isFont.MatchString(path) {
				return nil
			}
			ranks[path] = 0
			for _, flaw := range flaws {
				if ranks[path] *= 2; flaw.MatchString(filepath.Base(path)) {
					ranks[path]++
				}
			}
			return nil
		})
	}
	var files []*fontFile
	for path := range ranks {
		files = append(files, &fontFile{path: path})
	}
	slices.SortFunc(files, func(a, b *fontFile) int { return cmp.Or(ranks[a.path]-ranks[b.path], cmp.Compare(a.path, b.path)) })
	return files
}

// isInvisible reports whether a character only changes how others look, so that a font need not have it.
func isInvisible(r rune) bool {
	const firstTag, lastTag = 0xe0020, 0xe007f // of regions' flags
	return unicode.In(r, unicode.Join_Control, unicode.Variation_Selector) || r >= firstTag && r <= lastTag
}

// draws reports whether the font has all of the characters, as outlines.
func (f *fontFile) draws(text []rune) bool {
	if !f.opened {
		f.opened = true
		f.read(f.readCharacters)
	}
	lacks := func(r rune) bool {
		glyph, found := f.characters.Lookup(r)
		return (!found || glyph == 0) && !isInvisible(r)
	}
	if f.characters == nil || slices.ContainsFunc(text, lacks) {
		return false
	}
	if !f.loaded {
		f.loaded = true
		f.read(func(loader *opentype.Loader) {
			if whole, err := font.NewFont(loader); err == nil {
				f.shaper = harfbuzz.NewFont(font.NewFace(whole))
			}
		})
	}
	return f.shaper != nil && !slices.ContainsFunc(text, f.isBlank)
}

// isBlank finds a character that a font lists but cannot draw, as when the file is cut short or has only coloured layers.
func (f *fontFile) isBlank(r rune) bool {
	glyph, _ := f.characters.Lookup(r)
	outline, _ := f.shaper.Face().GlyphDataOutline(glyph)
	return len(outline.Segments) == 0 && !isInvisible(r) && !unicode.IsSpace(r)
}

func (f *fontFile) readCharacters(loader *opentype.Loader) {
	has := func(table string) bool { return loader.HasTable(opentype.MustNewTag(table)) }
	raw, _ := loader.RawTable(opentype.MustNewTag("cmap"))
	if table, _, err := tables.ParseCmap(raw); err == nil && (has("glyf") || has("CFF ") || has("CFF2")) {
		f.characters, _, _ = font.ProcessCmap(table, tables.FPNone)
	}
}

// read takes the first face of a collection. A damaged file is passed over.
func (f *fontFile) read(use func(*opentype.Loader)) {
	if info, err := os.Stat(f.path); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(f.path)
	if err != nil {
		return
	}
	defer func() { _, _ = recover(), file.Close() }()
	if loaders, err := opentype.NewLoaders(file); err == nil && len(loaders) > 0 {
		use(loaders[0])
	}
}
