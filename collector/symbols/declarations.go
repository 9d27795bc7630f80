package symbols

import (
	"cmp"
	"debug/dwarf"
	"strings"
)

// declaration is what the debugging information says of a function in the source.
type declaration struct {
	symbol     string
	file, line int64
}

func declarationOf(data *dwarf.Data, entry *dwarf.Entry) (found declaration) {
	const longestChain = 4 // inlined copy, abstract function, declaration
	const olderLinkageName = dwarf.Attr(0x2007)
	var plain string
	for range longestChain {
		linkage, _ := entry.Val(dwarf.AttrLinkageName).(string)
		older, _ := entry.Val(olderLinkageName).(string)
		own, _ := entry.Val(dwarf.AttrName).(string)
		file, _ := entry.Val(dwarf.AttrDeclFile).(int64)
		line, _ := entry.Val(dwarf.AttrDeclLine).(int64)
		found = declaration{cmp.Or(found.symbol, linkage, older), cmp.Or(found.file, file), cmp.Or(found.line, line)}
		plain = cmp.Or(own, plain)
		next, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			if next, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				break
			}
		}
		reader := data.Reader()
		reader.Seek(next)
		if entry, _ = reader.Next(); entry == nil {
			break
		}
	}
	found.symbol = cmp.Or(found.symbol, plain)
	return found
}

// symbolOf names a function, or an inlined copy of one.
func (u *unit) symbolOf(entry *dwarf.Entry) string {
	origin, isCopy := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
	if !isCopy {
		origin = entry.Offset
	}
	if _, isKnown := u.symbols[origin]; !isKnown {
		found := declarationOf(u.Data, entry)
		if isNamelessRegion(found.symbol) {
			found.symbol = u.enclosing(found) + found.symbol
		}
		u.symbols[origin] = found.symbol
	}
	return u.symbols[origin]
}

// isNamelessRegion is true of the body of an OpenMP region whose symbol leaves out its function, as older releases of Clang do.
func isNamelessRegion(symbol string) bool {
	function, isOutlined := outlinedFrom(symbol)
	return isOutlined && function == ""
}

// enclosing finds the function that is defined last before a region in its file. A lambda's or a local class's does not count.
func (u *unit) enclosing(region declaration) string {
	if u.definitions == nil {
		u.definitions = []declaration{}
		entries := u.Reader()
		entries.Seek(u.entry.Offset)
		_, _ = entries.Next() // the unit itself
		for entry, _ := entries.Next(); entry != nil && entry.Tag != dwarf.TagCompileUnit; entry, _ = entries.Next() {
			if entry.Tag == dwarf.TagSubprogram && entry.Val(dwarf.AttrDeclaration) == nil {
				u.definitions = append(u.definitions, declarationOf(u.Data, entry))
			}
		}
	}
	var last declaration
	for _, each := range u.definitions {
		isOwn := !strings.HasPrefix(each.symbol, ".") && !strings.HasPrefix(each.symbol, "_ZZ")
		if isOwn && each.file == region.file && last.line < each.line && each.line <= region.line {
			last = each
		}
	}
	return last.symbol
}
