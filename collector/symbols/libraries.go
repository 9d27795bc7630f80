package symbols

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"commprof/probe/segment"
	"commprof/profile"
)

// library is a row of the table of known libraries.
type library struct {
	kind  profile.ModuleKind
	name  string
	stems string // of its files: see stemOf; a star stands for anything
	// What follows is for one that is linked into another file, or that goes by a common name such as libblas.so.3.
	telltales string // symbols, any of which a file that holds it has
	prefixes  string // of its functions
}

const (
	anyBLAS  = "BLAS"
	openBLAS = "OpenBLAS"
)

// launchers are programs that are not the user's own code.
const launchers = "orterun orted prte prted prterun mpirun* mpiexec* hydra_* srun"

// knownLibraries is searched in order.
var knownLibraries = []library{
	{profile.ModuleBLAS, profile.ReferenceBLAS, "libflexiblas_netlib libflexiblas_fallback_blas", "", ""},
	{profile.ModuleBLAS, "FlexiBLAS", "libflexiblas*", "flexiblas_get_version", ""},
	{profile.ModuleBLAS, "Cray LibSci", "libsci_*", "", ""},
	{profile.ModuleBLAS, openBLAS, "libopenblas* libscipy_openblas*", "openblas_get_config blas_memory_alloc gotoblas", ""},
	{profile.ModuleBLAS, "Intel MKL", "libmkl_*", "MKL_Get_Version mkl_get_version mkl_serv_allocate", "mkl_"},
	{profile.ModuleBLAS, "BLIS", "libblis*", "bli_init_once bli_init_auto bli_info_get_version_str", "bli_"},
	{profile.ModuleBLAS, "ATLAS", "libatlas lib[st]atlas libf77blas libptf77blas", "ATL_xerbla ATL_buildinfo ATL_dgemm", "ATL_"},
	{profile.ModuleBLAS, "Arm Performance Libraries", "libarmpl*", "armplversion", "armpl_ _ZN5armpl"},
	{profile.ModuleBLAS, "NVPL", "libnvpl_blas*", "nvpl_blas_get_version", "nvpl_blas"},
	{profile.ModuleBLAS, anyBLAS, "libblas libblas64* libblas_* libcblas* librefblas libblastrampoline", "", ""},

	{profile.ModuleOpenMP, "GNU OpenMP", "libgomp", "", "GOMP_ gomp_"},
	{profile.ModuleOpenMP, "LLVM OpenMP", "libomp libomp5", "", "__kmp _ZL*__kmp _Z*kmp_flag"},
	{profile.ModuleOpenMP, "Intel OpenMP", "libiomp5", "", ""},
	{profile.ModuleOpenMP, "NVIDIA OpenMP", "libnvomp", "", ""},

	{profile.ModuleMPI, "commprof", "libcommprof", "", ""},
	{profile.ModuleMPI, "MPI", "libmpi libmpi_* libmpi++ libmpich* libmpifort* libmpicxx libmpl libopa", "", "MPI_[A-Z] PMPI_"},
	{profile.ModuleMPI, "Open MPI", "mca_* libmca_* libopen-pal libopen-rte libprrte", "", ""},
	{profile.ModuleMPI, "UCX", "libuc[cmpst] libuc[cmst]_*", "", ""},
	{profile.ModuleMPI, "libfabric", "libfabric lib*-fi", "", ""},
	{profile.ModuleMPI, "PMIx", "libpmix pmix_mca_*", "", ""},
	{profile.ModuleMPI, "PMI", "libpmi libpmi2 libpals", "", ""},
	{profile.ModuleMPI, "network driver", "libibverbs librdmacm libmlx[45] libefa libcxi libpsm[2_]* libxpmem libhcoll", "", ""},

	{profile.ModuleSystem, "C library", "libc libpthread libdl librt libutil libnss_* libc.musl* ld ld64 ld-linux* ld-musl*", "", ""},
	{profile.ModuleSystem, "kernel", `\[vdso\]`, "", ""},
	{profile.ModuleSystem, "C runtime", "libgcc_s libatomic libunwind libintlc libirc libnvc", "", ""},
	{profile.ModuleSystem, "C++ runtime", "libstdc++ libc++ libc++abi", "", ""},
	{profile.ModuleSystem, "Fortran runtime", "libgfortran libifcore* libifport libflang* libFortranRuntime libnvf", "", "_gfortran_"},

	{profile.ModuleInterpreter, "Python", "libpython[23]*", "", ""},

	{profile.ModuleLibrary, "libm", "libm libmvec libquadmath libimf libsvml libamath libalm libamdlibm libnvcpumath", "", ""},
	{profile.ModuleLibrary, "LAPACK", "liblapack* libflame libnvpl_lapack*", "", ""},
	{profile.ModuleLibrary, "ScaLAPACK", "libscalapack*", "", ""},
	{profile.ModuleLibrary, "FFTW", "libfftw*", "", ""},
	{profile.ModuleLibrary, "HDF5", "libhdf5*", "", ""},
	{profile.ModuleLibrary, "NetCDF", "libnetcdf* libpnetcdf", "", ""},
	{profile.ModuleLibrary, "PETSc", "libpetsc* libcraypetsc*", "", ""},
	{profile.ModuleLibrary, "hypre", "libHYPRE*", "", ""},
	{profile.ModuleLibrary, "GSL", "libgsl libgslcblas", "", ""},
	{profile.ModuleLibrary, "CUDA", "libcuda libcudart", "", ""},
	{profile.ModuleLibrary, "NCCL", "libnccl", "", ""},
	{profile.ModuleLibrary, "hwloc", "libhwloc", "", ""},
	{profile.ModuleLibrary, "libnuma", "libnuma", "", ""},
	{profile.ModuleLibrary, "libevent", "libevent libevent_*", "", ""},
	{profile.ModuleLibrary, "zlib", "libz libz-ng", "", ""},
	{profile.ModuleLibrary, "bzip2", "libbz2", "", ""},
	{profile.ModuleLibrary, "xz", "liblzma", "", ""},
	{profile.ModuleLibrary, "Zstandard", "libzstd", "", ""},
	{profile.ModuleLibrary, "LZ4", "liblz4", "", ""},
	{profile.ModuleLibrary, "Snappy", "libsnappy", "", ""},
	{profile.ModuleLibrary, "Blosc", "libblosc*", "", ""},
	{profile.ModuleLibrary, "Szip", "libsz libaec", "", ""},
}

// Other telltale symbols.
const (
	// The reference BLAS has none of its own. It is told by having its helpers, and no way to start threads or to load another.
	ofReferenceBLAS    = "lsame_ xerbla_"
	notOfReferenceBLAS = "dlopen dlsym pthread_create GOMP_parallel __kmpc_fork_call"

	ofPython       = "_PyRuntime PyCode_Type Py_Version Py_NewRef PyCMethod_New"
	ofSignalReturn = "__kernel_rt_sigreturn"
)

// telltales are some of a file's symbols, with their addresses, or 0 for one that it imports.
type telltales map[string]uint64

func wantedTelltales() map[string]bool {
	wanted := map[string]bool{}
	lists := []string{ofReferenceBLAS, notOfReferenceBLAS, ofPython, ofSignalReturn, segment.TelltaleSymbol}
	for _, known := range knownLibraries {
		lists = append(lists, known.telltales)
	}
	for symbol := range strings.FieldsSeq(strings.Join(lists, " ")) {
		wanted[symbol] = true
	}
	return wanted
}

func (t telltales) mentions(symbol string) bool { _, has := t[symbol]; return has }
func (t telltales) defines(symbol string) bool  { return t[symbol] != 0 }

// blas says which BLAS a file holds, or passes its calls to.
func (t telltales) blas(isOnlyBLAS bool) string {
	has := t.defines
	if isOnlyBLAS {
		has = t.mentions
	}
	for _, known := range knownLibraries {
		if slices.ContainsFunc(strings.Fields(known.telltales), has) {
			return known.name
		}
	}
	isPlain := !slices.ContainsFunc(strings.Fields(notOfReferenceBLAS), t.mentions)
	if isPlain && t.defines("lsame_") && t.defines("xerbla_") {
		return profile.ReferenceBLAS
	}
	return anyBLAS
}

var (
	// A version may come before ".so", and so may the hashes that Python's wheels add.
	fileSuffix    = regexp.MustCompile(`(-[0-9a-f]{8}|-r?\d[\d.]*)*\.so($|\..*)`)
	pythonPackage = regexp.MustCompile(`^.*/(?:site|dist)-packages/([^/.-]+)`)
	blasRoutine   = regexp.MustCompile(`^(?:cblas_)?(?:i[sdcz]amax|(?:[sdcz]|sc|dz|cs|zd)(?:(?:ge|gb|sy|sb|sp|he|hb|hp|tr|tb|tp)` +
		`(?:mm|mv|sm|sv|r|r2|rk|r2k|rc|ru)|axpy|scal|copy|swap|dot[cu]?|nrm2|asum|rot))(_\w*)?$`)
)

// stemOf turns libgomp-a34b3233.so.1 into libgomp.
func stemOf(path string) string { return fileSuffix.ReplaceAllString(filepath.Base(path), "") }

func matchesAny(patterns, suffix, text string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matches, _ := filepath.Match(pattern+suffix, text); matches {
			return true
		}
	}
	return false
}

// moduleOf says what a file is. Without its symbols it goes by the name alone.
func moduleOf(path string, isProgram bool, symbols telltales) profile.Module {
	module, stem := profile.Module{Path: path}, stemOf(path)
	at := slices.IndexFunc(knownLibraries, func(known library) bool { return matchesAny(known.stems, "", stem) })
	switch installed := pythonPackage.FindStringSubmatch(path); {
	case symbols.defines("_PyRuntime"):
		module.Kind, module.Library = profile.ModuleInterpreter, "Python"
	case isProgram && matchesAny(launchers, "", stem):
		module.Kind, module.Library = profile.ModuleProgram, "launcher"
	case isProgram && stem == filepath.Base(path): // the loader can be run as a program
		module.Kind = profile.ModuleProgram
	case at >= 0 && knownLibraries[at].name == anyBLAS:
		module.Kind, module.Library = profile.ModuleBLAS, symbols.blas(true)
	case at >= 0:
		module.Kind, module.Library = knownLibraries[at].kind, knownLibraries[at].name
	case installed != nil:
		module.Kind, module.Library = profile.ModuleLibrary, installed[1]
	case strings.Contains(path, "/lib-dynload/"):
		module.Kind, module.Library = profile.ModuleLibrary, "Python"
	case isProgram:
		module.Kind = profile.ModuleProgram
	}
	return module
}

// holdings are what a file's symbols say of the libraries that may be linked into it.
type holdings struct {
	blas   string
	hasMPI bool // and not only stubs of it
}

func (t telltales) holdings() holdings {
	return holdings{t.blas(false), t.defines(segment.TelltaleSymbol)}
}

// linkedIn tells a function of such a library.
func (h holdings) linkedIn(symbol string) (profile.ModuleKind, string) {
	// A user's dgemm or dgemm_blocked is their own. Fortran's dgemm_ is the BLAS's, and so is dgemm_kernel where OpenBLAS is.
	if match := blasRoutine.FindStringSubmatch(symbol); match != nil &&
		(match[1] == "_" || match[1] == "_64_" || strings.HasPrefix(symbol, "cblas_") || match[1] != "" && h.blas == openBLAS) {
		return profile.ModuleBLAS, h.blas
	}
	if h.blas == openBLAS && matchesAny("blas_thread_ blas_memory_ exec_blas inner_thread", "*", symbol) {
		return profile.ModuleBLAS, h.blas
	}
	for _, known := range knownLibraries {
		isAbsent := known.kind == profile.ModuleBLAS && known.name != h.blas || known.kind == profile.ModuleMPI && !h.hasMPI
		if !isAbsent && matchesAny(known.prefixes, "*", symbol) {
			return known.kind, known.name
		}
	}
	return "", ""
}
