#!/usr/bin/env bash
# Runs the compiler with the flags that an MPI program needs, or tells a build system what they are.
set -eu

self=$(readlink -f -- "$0")
prefix=${self%/*/*}
override=@OVERRIDE@
read -ra compiler <<<"${!override:-@COMPILER@}"
read -ra sanitize <<<"@SANITIZE@"
compile_flags=("-I$prefix/include" -pthread "${sanitize[@]}")

# Prints the words as one line that a shell, CMake and Meson all split into the same words again.
show() {
    local word flag line=()
    for word; do
        if [[ -z $word || $word == *[^[:alnum:]_./,:=+@%-]* ]]; then
            flag=
            [[ $word != -[IL]* ]] || flag=${word:0:2}
            word=$flag\"$(printf '%s' "${word#"$flag"}" | sed 's/[\\"$`]/\\&/g')\"
        fi
        line+=("$word")
    done
    printf '%s\n' "${line[*]}"
}

refuse() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# Has the program load Archer, which tells ThreadSanitizer how OpenMP's threads synchronise.
add_archer() {
    local archer=
    if [[ $("${compiler[@]}" --version) == *clang* ]]; then
        archer=$("${compiler[@]}" -print-file-name=libarcher.so)
        [[ -e $archer ]] || archer=$("${compiler[@]}" -print-resource-dir)/../../libarcher.so
    fi
    if [[ -e $archer ]]; then
        link_flags+=("$libdir/openmp.o" '-Wl,--push-state,--no-as-needed' "$archer"
            '-Wl,--pop-state' -Xlinker -rpath -Xlinker "${archer%/*}")
    else
        echo "${0##*/}: warning: ThreadSanitizer reports false races in OpenMP without Archer;" \
            "install clang with LLVM's OpenMP runtime, and set $override to that clang" >&2
    fi
}

query=
links=true
tsan=false
openmp=false
arguments=()
for argument; do
    case $argument in
    -show | --show | -showme | --showme | -showme:* | --showme:* | -show-*-info | \
        -compile[-_]info | -link[-_]info)
        query=${argument#-}
        query=${query#-}
        continue
        ;;
    -c | -S | -E | -M | -MM | -fsyntax-only) links=false ;;
    -fsanitize=*) [[ ,${argument#*=}, != *,thread,* ]] || tsan=true ;;
    -fno-sanitize=*) [[ ! ,${argument#*=}, =~ ,(thread|all), ]] || tsan=false ;;
    -fopenmp | -fopenmp=*) openmp=true ;;
    esac
    arguments+=("$argument")
done
# Given a library, the compiler would try to link where it should only speak.
[[ -n $query || ($# -gt 0 && $* != -v) ]] || links=false

libdir=$prefix/lib
link_flags=()
# A build that has a sanitizer of its own has only the one library.
if $tsan && $links && ((${#sanitize[@]} == 0)); then
    libdir+=/tsan
    [[ -e $libdir/libmpi_abi.so ]] ||
        refuse "-fsanitize=thread needs $libdir/libmpi_abi.so, which this build of Weft lacks"
    # Or LD_LIBRARY_PATH could put the ordinary library in its place.
    link_flags+=('-Wl,--disable-new-dtags')
    # A shared library has no runtime of its own to configure.
    ! $openmp || [[ " $* " == *' -shared '* ]] || add_archer
fi
# -Wl, would split the path at any comma.
link_flags+=("-L$libdir" -Xlinker -rpath -Xlinker "$libdir" -lmpi_abi)

command=("${compiler[@]}" "${compile_flags[@]}" "${arguments[@]}")
if $links && [[ $query != compile[-_]info ]]; then
    command+=("${link_flags[@]}")
fi

case $query in
'') exec "${command[@]}" ;;
show | showme | compile[-_]info | link[-_]info) show "${command[@]}" ;;
showme:compile | show-compile-info) show "${compile_flags[@]}" ;;
showme:link | show-link-info) show -pthread "${sanitize[@]}" "${link_flags[@]}" ;;
showme:command) show "${compiler[@]}" ;;
showme:incdirs) show "$prefix/include" ;;
showme:libdirs) show "$libdir" ;;
showme:libs) echo mpi_abi ;;
showme:version) echo "Weft @VERSION@" ;;
*)
    refuse "unknown query -$query; -showme: takes" \
        "compile, link, command, incdirs, libdirs, libs or version"
    ;;
esac
