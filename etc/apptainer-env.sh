# shellcheck shell=sh disable=SC1091
# commprof binds this into a container's /.singularity.d/env, which Apptainer reads just before it starts the command.
# It comes last, so it can put the probe ahead of what the image and the user preload. It may need no program of the
# image's, and must print nothing, whatever options of the shell the image has set.

# What Apptainer does for an image that has no such folder. The bind has made one.
_commprof_stand_in() {
    command -v restore_env >/dev/null || return 0 # a program in the container is reading the folder again
    [ "$(echo /.singularity.d/env/*.sh)" = /.singularity.d/env/zz-commprof.sh ] || return 0
    if [ -f /environment ]; then
        . /environment
        PATH=$(fixpath) && export PATH
    fi
    if [ -n "${APPTAINER_NAME-}" ]; then
        . /.inject-apptainer-env.sh
    else
        . /.inject-singularity-env.sh
    fi
    if command -v set_default_ld_library_path >/dev/null; then
        set_default_ld_library_path
    fi
}

# usage: _commprof_others VARIABLE SEPARATORS
# Prints the list without commprof's items.
_commprof_others() (
    eval "list=\${$1-}"
    IFS=$2 kept=
    set -f
    # shellcheck disable=SC2154 # eval sets it
    for item in $list; do
        case $item in
        '' | verify_asan_link_order=0 | /.commprof/* | */zz-commprof.sh | */libcommprof.so) ;;
        *) kept=${kept:+$kept${2% }}$item ;;
        esac
    done
    printf %s "$kept"
)

# An image for another processor runs under an emulator, and its loader would refuse the probe.
_commprof_is_native() (
    native=aarch64 found=
    [ ! -d /.commprof/lib/preload/x86_64 ] || native='x86[-_]64'
    for loader in /lib/ld*.so.[0-9] /lib64/ld*.so.[0-9]; do
        if [ -e "$loader" ]; then
            case $loader in *$native*) exit 0 ;; esac
            found=foreign
        fi
    done
    [ -z "$found" ]
)

# As on the node, the loader's token is used only where 32-bit programs can run.
_commprof_folder() (
    folder=/.commprof/lib
    for narrow in /lib/ld-linux.so.2 /lib/ld-linux-armhf.so.3; do # `make generate` writes this list
        [ ! -e "$narrow" ] || folder="/.commprof/lib/preload/\${PLATFORM}"
    done
    printf %s "$folder"
)

_commprof_stand_in

# Apptainer hides the host's variables until this, its next step, which would also unset those that are made empty below.
if command -v restore_env >/dev/null; then
    restore_env
    restore_env() { :; }
fi

# These hand the binds on to any container that the command starts, even on the host, where ours do not exist.
APPTAINER_BIND=$(_commprof_others APPTAINER_BIND ,)
SINGULARITY_BIND=$(_commprof_others SINGULARITY_BIND ,)
export APPTAINER_BIND SINGULARITY_BIND

if [ "${COMMPROF_DIR-}" = /.commprof/ranks ] && _commprof_is_native; then
    LD_PRELOAD=$(_commprof_others LD_PRELOAD ': ')
    LD_PRELOAD=$(_commprof_folder)/libcommprof.so${LD_PRELOAD:+:$LD_PRELOAD}
    ASAN_OPTIONS=$(_commprof_others ASAN_OPTIONS :)
    export LD_PRELOAD ASAN_OPTIONS="verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}"
fi
