# shellcheck shell=bash disable=SC2154,SC2034
# The cluster's hosts and users. Sourced by inside.sh, which sets state and nodes.

# Slurm's resolver needs an address other than loopback. This range is reserved for tests.
network=198.18.0

# Sets the array `on` to the words that run a command on a host.
on_host() {
    on=()
    [[ $1 != head ]] || return 0
    [[ -e $state/pid/host-$1 ]] || { echo "ctl: no node $1; there are head ${nodes[*]}" >&2 && exit 2; }
    on=(nsenter --target "$(<"$state/pid/host-$1")" --mount --uts --net)
}

# Sets the array `as` to the words that run a command as a user.
as_user() {
    as=(setpriv --reuid "$1" --regid "$(id -g "$1")" --init-groups env "HOME=$state/home/$1" "USER=$1" "LOGNAME=$1")
}

has_munge() { [[ $state != *-nomunge ]]; }

wait_until() {
    local deadline=$((SECONDS + 50))
    while ((SECONDS < deadline)); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.05
    done
    echo "gave up waiting for: $*" >&2
    "$@"
}

# The cluster gets a copy of /etc, so that the machine's own is never written.
make_etc() {
    mkdir etc home pid
    cp -a /etc/. etc
    mount --bind etc /etc
    rm -rf /etc/slurm /etc/commprof /etc/munge /etc/hosts /etc/resolv.conf
    mkdir /etc/slurm /etc/commprof home/root
    : >/etc/resolv.conf
    printf '%s\n' "127.0.0.1 localhost" "$network.1 head" "$network.11 node1" "$network.12 node2" >/etc/hosts

    local user id=61001
    for user in user1 user2 commprof; do
        sed -i "/^$user:/d; /^[^:]*:[^:]*:$id:/d" /etc/passwd /etc/group
        echo "$user:x:$id:$id::$state/home/$user:/bin/bash" >>/etc/passwd
        echo "$user:x:$id:" >>/etc/group
        install -d -o $id -g $id "home/$user"
        id=$((id + 1))
    done
    sed -i "/^project:/d; /^[^:]*:[^:]*:$id:/d" /etc/group
    echo "project:x:$id:user1" >>/etc/group

    install -d -m 700 /etc/munge
    (umask 077 && head -c 128 /dev/urandom >/etc/munge/munge.key)
    (cd templates && find . -type f) | while read -r file; do
        mkdir -p "$(dirname "/etc/$file")"
        sed "s|@STATE@|$state|g" "templates/$file" >"/etc/$file"
    done
    if ! has_munge; then
        (umask 077 && head -c 128 /dev/urandom >/etc/slurm/slurm.key)
        echo AuthType=auth/slurm >>/etc/slurm/slurmdbd.conf
        printf '%s\n' AuthType=auth/slurm CredType=cred/slurm >>/etc/slurm/slurm.conf
    fi
    chmod 600 /etc/slurm/slurmdbd.conf
}

# Shared /run or /dev/shm would let collectors see each other's ranks, and PMIx servers collide.
private_folders() {
    mount -t tmpfs -o mode=755 tmpfs /run
    mount -t tmpfs tmpfs /dev/shm
    mount -t sysfs sysfs /sys
    mkdir -m 1777 /run/scratch
    mkdir /run/munge /run/slurmd
    ip link set lo up
}

make_hosts() {
    hostname head
    private_folders
    ip link add cluster type bridge
    ip address add "$network.1/24" dev cluster
    ip link set cluster up

    # The nodes share one IPC namespace, which lets UCX join them by shared memory. Over UCX's TCP
    # transport, Debian 12's MPICH hangs in MPI_Finalize on most runs, with or without a profiler.
    local node last=11
    for node in "${nodes[@]}"; do
        unshare --mount --uts --net sleep infinity &
        echo $! >"pid/host-$node"
        wait_until grep -qx sleep "/proc/$!/comm"
        ip link add "$node" type veth peer name eth0 netns $!
        ip link set "$node" master cluster up
        on_host "$node"
        "${on[@]}" bash -ec "$(declare -f private_folders); private_folders; hostname $node
            ip address add $network.$last/24 dev eth0; ip link set eth0 up"
        last=$((last + 1))
    done
}
