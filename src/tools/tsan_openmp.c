/* mpicc adds this to an OpenMP program that clang builds with -fsanitize=thread. LLVM's OpenMP
 * runtime is not instrumented; Archer describes its synchronisation instead. */

__attribute__((visibility("default"), no_sanitize("thread"))) const char *
__tsan_default_suppressions(void)
{
    return "called_from_lib:libomp.so\n"
           "mutex:libomp.so\n";
}
