# shellcheck shell=bash disable=SC2154
# Faults of a whole node, and of its disks. Sourced by inside.sh, which sets state.

# All that runs on a node, but for the process that holds its namespaces.
processes_of() {
    local holder
    holder=$(<"$state/pid/host-$1")
    pgrep --ns "$holder" --nslist net | grep -vx "$holder"
}

signal_node() { { processes_of "$2" || true; } | xargs -r kill "-$1" 2>/dev/null || true; }
is_emptied() { signal_node KILL "$1" && ! processes_of "$1"; }

# The cable goes first: a node that dies or hangs does not close its connections.
freeze_node() {
    on_host "$1"
    ip link set "$1" down
    signal_node STOP "$1"
}

thaw_node() {
    on_host "$1"
    ip link set "$1" up
    signal_node CONT "$1"
}

# The spool and slurmd's folder stand for the node's disk. The rest of /run is its memory.
kill_node() {
    freeze_node "$1"
    wait_until is_emptied "$1"
    rm -f "$state"/pid/{munge,slurmd,collector}-"$1"
    "${on[@]}" sh -c 'rm -rf /run/commprof/* /run/scratch/* /run/munge/* /dev/shm/*'
}

start_node() {
    thaw_node "$1"
    for service in munge slurmd collector; do
        start_service $service "$1"
    done
}

# The first use gives the folder a small, empty disk of its own, and restarts the collector.
set_disk() {
    local condition=$1 disk=/run/disks/$2 node=$3 folder=/run/commprof mode=711
    [[ $2 != spool ]] || folder=/run/commprof-spool mode=700
    on_host "$node"
    if ! "${on[@]}" test -d "$disk"; then
        stop_service collector "$node"
        "${on[@]}" sh -ec "mkdir -p $disk $folder; mount -t tmpfs -o size=256m tmpfs $disk
            mkdir -m $mode $disk/folder; mount --bind $disk/folder $folder"
        start_service collector "$node"
    fi
    case $condition in
    full) "${on[@]}" sh -c "! cat /dev/zero >>$disk/filler 2>/dev/null" ;;
    # A second mount, because the kernel will not make one read-only while a file on it is open for writing.
    read-only) "${on[@]}" mount --bind -o ro "$disk/folder" $folder ;;
    sound) "${on[@]}" sh -ec "rm -f $disk/filler; test -w $folder || umount --lazy $folder" ;;
    esac
}
