package symbols

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/test/rig"
)

func TestLibrariesAreToldByTheirNames(t *testing.T) {
	const packages = "/env/lib/python3.12/site-packages/"
	for path, want := range map[string]string{
		"/lib/libc.so.6": "system C library", "/lib64/libc-2.17.so": "system C library", "/lib64/ld-2.28.so": "system C library",
		"/lib/ld-linux-x86-64.so.2": "system C library", "[vdso]": "system kernel", "/lib/libstdc++.so.6.0.30": "system C++ runtime",
		"/lib/libm-2.17.so": "library libm", "/lib/libz.so.1.2.13": "library zlib", "/lib/libhdf5_openmpi.so.103": "library HDF5",
		"/lib/libopenblasp-r0.3.21.so": "blas OpenBLAS", "/lib/libmkl_avx512.so.2": "blas Intel MKL", "/lib/libblas.so.3": "blas BLAS",
		"/lib/libsci_gnu_82_mp.so.5": "blas Cray LibSci", "/lib/libflexiblas_netlib.so": "blas reference BLAS",
		"/lib/openmpi/mca_btl_vader.so": "mpi Open MPI", "/lib/libmpi_gnu_91.so.12": "mpi MPI", "/lib/libuct_ib.so.0": "mpi UCX",
		"/lib/libpsm3-fi.so": "mpi libfabric", "/lib/libcommprof.so": "mpi commprof", "/lib/libiomp5.so": "openmp Intel OpenMP",
		"/lib/liblammps.so.0": " ", "/lib/libgromacs_mpi.so.7": " ", "/lib/libfiniteVolume.so": " ", "/lib/libmine.so": " ",
		"/lib/libcart.so": " ", "/lib/libblast.so": " ", "/lib/libcompute.so": " ", "/lib/libmpire.so": " ",

		packages + "torch/lib/libgomp-a34b3233.so.1":                           "openmp GNU OpenMP",
		packages + "numpy.libs/libscipy_openblas64_-ff651d7f.so":               "blas OpenBLAS",
		packages + "scipy.libs/libgfortran-040039e1-0352e75f.so.5.0.0":         "system Fortran runtime",
		packages + "numpy/_core/_multiarray_umath.cpython-312-x86_64-linux.so": "library numpy",
		packages + "_cffi_backend.abi3.so":                                     "library _cffi_backend",
		"/usr/lib/python3.11/lib-dynload/_json.cpython-311-x86_64-linux.so":    "library Python",
	} {
		if got := moduleOf(path, false, nil); string(got.Kind)+" "+got.Library != want {
			t.Errorf("%s is %+v", path, got)
		}
	}
	for path, want := range map[string]profile.ModuleKind{"/mca_fit": "program", "/a.so.out": "program", "/lib/ld-2.28.so": "system"} {
		if got := moduleOf(path, true, nil); got.Kind != want {
			t.Errorf("as a program, %s is %+v", path, got)
		}
	}
}

func TestALibraryCalledBLASIsToldByItsSymbols(t *testing.T) {
	for name, want := range map[string]string{"blas/libblas.so.3": profile.ReferenceBLAS, "openblas-pthread/libblas.so.3": openBLAS} {
		t.Run(want, func(t *testing.T) {
			b := newBench(t)
			if got := b.open(b.systemLibrary(name)); got.Module.Library != want || got.Module.Kind != profile.ModuleBLAS {
				t.Errorf("%+v", got)
			}
		})
	}
	b := newBench(t)
	wrapper := b.Write("wrapper.c", "#include <dlfcn.h>\nvoid lsame_(void) {} void xerbla_(void) {} void dgemm_(void) { dlopen(0, 0); }")
	b.Must("gcc", "-shared", "-o", "libblas.so.3", wrapper)
	if got := b.open(b.path("libblas.so.3")).Module.Library; got != anyBLAS {
		t.Errorf("an unknown wrapper is %q", got)
	}
}

func TestLinkedInLibrariesAreToldByTheirSymbols(t *testing.T) {
	for _, want := range []map[string]string{
		{"dgemm_": profile.ReferenceBLAS, "lsame_": "", "xerbla_": "", "dgemm": "", "dgemm_blocked": "", "MPI_Send": "", "mkl_like": ""},
		{"blas_memory_alloc": openBLAS, "dgemm_kernel_ZEN": openBLAS, "cblas_ddot": openBLAS, "solve_": "", "GOMP_barrier": "GNU OpenMP"},
		{"PMPI_Init": "MPI", "MPI_Send": "MPI", "MPI_setup": "", "__kmp_fork_call": "LLVM OpenMP", "daxpy_": anyBLAS},
	} {
		b, text := newBench(t), "int main(void) {}"
		for symbol := range want {
			text += "void " + symbol + "(void) {}"
		}
		b.Must("gcc", "-o", "program", b.Write("program.c", text))
		for symbol, library := range want {
			got := b.atSymbol(b.open(b.path("program")), symbol)
			if module := got.Frames()[0].Module; module.Library != library || (got.Kind() == profile.ModuleProgram) != (library == "") {
				t.Errorf("%s is in %+v", symbol, module)
			}
		}
	}
}

func TestThePublicNameIsPreferred(t *testing.T) {
	b := newBench(t)
	alias := func(name, of string) string {
		return "void " + name + `(void) __attribute__((weak, alias("` + of + `")));`
	}
	b.Must("gcc", "-shared", "-o", "lib.so", b.Write("lib.c", "void PMPI_Send(void) {} static void __GI___libc_put(void) {}"+
		alias("MPI_Send", "PMPI_Send")+alias("__put", "__GI___libc_put")+alias("put", "__GI___libc_put")+alias("put64", "__GI___libc_put")))
	for symbol, want := range map[string]string{"PMPI_Send": "MPI_Send", "__put": "put"} {
		if got := b.atSymbol(b.open(b.path("lib.so")), symbol).Symbol; got != want {
			t.Errorf("%s is called %s", symbol, got)
		}
	}
}

func TestPythonIsToldUnderAnyName(t *testing.T) {
	b := newBench(t)
	path, err := filepath.EvalSymlinks("/usr/bin/python3")
	if err != nil {
		t.Skip("Python is not installed")
	}
	rig.Check(t, os.WriteFile(b.path("program"), []byte(b.read(path)), 0o600))
	got, symbols := b.open(b.path("program")), b.Must("nm", "-D", path)
	minor, _ := strconv.Atoi(strings.TrimPrefix(filepath.Base(path), "python3."))
	runtime, _ := strconv.ParseUint(regexp.MustCompile(`(\w+) . _PyRuntime\n`).FindStringSubmatch(symbols)[1], 16, 64)
	if got.Module.Kind != profile.ModuleInterpreter || got.Python == nil || got.Python.Minor != minor || got.Python.Runtime != runtime {
		t.Errorf("%+v, %+v", got, got.Python)
	}
}
