#!/usr/bin/env bash
# Runs the compiler with the flags that an MPI program needs, or tells a build system what they are.
set -eu

self=$(readlink -f -- "$0")
prefix=${self%/*/*}
override=@OVERRIDE@
read -ra compiler <<<"${!override:-@COMPILER@}"
read -ra sanitize <<<"@SANITIZE@"
compile_flags=("-I$prefix/include" -pthread "${sanitize[@]}")
# -Wl, would split the path at any comma.
link_flags=("-L$prefix/lib" -Xlinker -rpath -Xlinker "$prefix/lib" -lmpi_abi)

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

query=
links=true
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
    esac
    arguments+=("$argument")
done
# Given a library, the compiler would try to link where it should only speak.
[[ -n $query || ($# -gt 0 && $* != -v) ]] || links=false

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
showme:libdirs) show "$prefix/lib" ;;
showme:libs) echo mpi_abi ;;
showme:version) echo "Weft @VERSION@" ;;
*)
    echo "${0##*/}: unknown query -$query; -showme: takes" \
        "compile, link, command, incdirs, libdirs, libs or version" >&2
    exit 2
    ;;
esac
