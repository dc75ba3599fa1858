#!/usr/bin/env bash
# make_repository.sh DIR COMMITS CULPRIT PERCENT|wrong [BROKEN...]
# Makes a repository of a tiny plugin, which `sh build.sh` builds. Commits are tagged c1, c2, ...
# From the culprit on, it does that much more work, or gives a wrong answer. The broken ones do not
# compile.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
folder=$1 commits=$2 culprit=$3 change=$4
broken=" ${*:5} "

# data TEXT: in the form that git fast-import reads.
data() { printf 'data %d\n%s\n' "${#1}" "$1"; }
# file PATH TEXT
file() {
    echo "M 644 inline $1"
    data "$2"
}

git init --quiet --initial-branch=main "$folder"
for ((number = 1; number <= commits; ++number)); do
    passes=100 error=0
    if ((number >= culprit)); then
        if [[ $change == wrong ]]; then error=1; else passes=$((100 + change)); fi
    fi
    settings=$(printf '#define VERSION "%04d"\n#define PASSES %d\n#define ERROR %d' "$number" "$passes" "$error")
    [[ $broken != *" $number "* ]] || settings+=$'\n#error this commit does not build'
    printf 'commit refs/heads/main\nmark :%d\n' "$number"
    echo "committer Test <test@example.com> $((1700000000 + number)) +0000"
    data "Change $number"
    file settings.h "$settings"
    if ((number == 1)); then
        file plugin.c "$(<"$here/bisected_plugin.c")"
        file opscope_plugin.h "$(<"$here/../../kernels/plugin/opscope_plugin.h")"
        file build.sh 'cc -O1 -shared -fPIC plugin.c -o plugin.so'
    fi
    printf '\nreset refs/tags/c%d\nfrom :%d\n\n' "$number" "$number"
done | git -C "$folder" fast-import --quiet
git -C "$folder" checkout --quiet --force main
