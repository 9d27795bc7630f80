package python

import (
	"slices"
	"strings"
)

const standardLibrary = "Python"

// libraryOf names the installed package that a file belongs to. It is empty for the user's own files.
func libraryOf(file string) string {
	switch {
	case strings.HasPrefix(file, "<frozen "):
		return standardLibrary
	case file == "<__array_function__ internals>": // before 1.25, NumPy generates a wrapper for each of its functions
		return "numpy"
	}
	parts := strings.Split(file, "/")
	for at, folder := range slices.Backward(parts[:len(parts)-1]) {
		switch {
		case folder == "site-packages" || folder == "dist-packages":
			top := parts[at+1]
			if strings.HasSuffix(top, ".egg") && at+2 < len(parts) {
				top = parts[at+2]
			}
			return strings.TrimSuffix(top, ".py")
		case at > 0 && (parts[at-1] == "lib" || parts[at-1] == "lib64") && isStandardFolder(folder):
			return standardLibrary
		}
	}
	return ""
}

// isStandardFolder is true of python3.12, python3.14t and python312.zip.
func isStandardFolder(name string) bool {
	version, isPython := strings.CutPrefix(strings.TrimSuffix(name, ".zip"), "python3")
	return isPython && version != "" && strings.Trim(version, ".0123456789t") == ""
}
