#!/bin/bash
# What ctl runs inside the cluster's namespaces.
set -euo pipefail
umask 022
state=$COMMPROF_STATE
nodes=(node1 node2)
# With PMIx's shared-memory store, Debian 12's Open MPI sometimes crashes in MPI_Init under srun, profiled or not.
export PMIX_MCA_gds=hash
# shellcheck source=test/cluster/hosts.sh
. "$state/hosts.sh"
# shellcheck source=test/cluster/services.sh
. "$state/services.sh"
# shellcheck source=test/cluster/faults.sh
. "$state/faults.sh"

# The first process builds the cluster, and then stays to reap orphans.
init() {
    trap 'touch "$state/failed"' EXIT
    local host_pid
    read -r host_pid _ </proc/self/stat # /proc is still the host's
    echo "$host_pid" >"$state/init.pid"
    mount -t proc proc /proc
    cd "$state"
    make_etc
    make_hosts
    start_everything
    touch "$state/ready"
    while true; do
        sleep infinity || true
    done
}

run_as_user() {
    local user=root host=head option
    while getopts u:n: option; do
        case $option in
        u) user=$OPTARG ;;
        n) host=$OPTARG ;;
        *) exit 2 ;;
        esac
    done
    shift $((OPTIND - 1))
    [[ -d $state/home/$user ]] || { echo "ctl: no user $user; there are user1, user2 and root" >&2 && exit 2; }
    as_user "$user"
    on_host "$host"
    exec "${on[@]}" "${as[@]}" env -u COMMPROF_STATE -C "$state/home/$user" "PWD=$state/home/$user" "$@"
}

action=$1
shift
case $action in
init) init ;;
exec) run_as_user "$@" ;;
disk) set_disk "$@" ;;
*)
    if [[ $1 == node ]]; then
        "${action}_node" "$2"
        exit
    fi
    hosts=(head)
    [[ $1 != collector ]] || hosts=("${nodes[@]}")
    for host in ${2:-"${hosts[@]}"}; do
        "${action}_service" "$1" "$host"
    done
    ;;
esac
