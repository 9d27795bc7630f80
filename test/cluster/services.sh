# shellcheck shell=bash disable=SC2154
# The cluster's daemons. Sourced by inside.sh, which sets state and nodes.

sql() { mariadb --no-defaults --socket=/run/mariadb.sock "$@"; }
listens() { [[ -n $(ss -Hltn "sport = :$1") ]]; }
is_running() { [[ -e $1 ]] && kill -0 "$(<"$1")" 2>/dev/null; }
has_ended() { ! is_running "$1"; }
has_ended_or() { has_ended "$1" || "${@:2}"; }
nodes_are_idle() { [[ $(sinfo -h -o '%t %D') == "idle ${#nodes[@]}" ]]; }

# Each commit reaches the kernel but is not synced: it outlives a killed server, though not a power cut.
mariadb_options=(--defaults-file=/etc/my.cnf "--datadir=$state/mariadb" --user=root --innodb-log-file-size=16M
    --innodb-flush-log-at-trx-commit=2 --tmpdir=/run/scratch)

start_service() {
    local name=$1 host=$2 command ready=(true)
    local pid_file=$state/pid/$name-$host
    ! is_running "$pid_file" || return 0
    on_host "$host"
    case $name in
    munge)
        has_munge || return 0
        command=(munged --foreground --force --seed-file=/run/munge/seed)
        ready=("${on[@]}" munge -n)
        ;;
    db)
        command=(mariadbd "${mariadb_options[@]}" --socket=/run/mariadb.sock --skip-name-resolve)
        ready=(sql -e 'SELECT 1')
        ;;
    smtp)
        # It stores each message before it confirms it, and keeps repeats.
        command=(/usr/bin/python3 -B -m aiosmtpd --nosetuid --listen head:25 --class aiosmtpd.handlers.Mailbox "$state/mail")
        ready=(listens 25)
        ;;
    slurmdbd) command=(slurmdbd -D) ready=(listens 6819) ;;
    slurmctld) command=(slurmctld -D) ready=(scontrol ping) ;;
    slurmd) command=(slurmd -D) ;;
    collector) command=(commprof collector) ;;
    server)
        install -d -o commprof /run/commprof-server
        as_user commprof
        command=("${as[@]}" commprof server) ready=(listens 6830)
        ;;
    esac
    rm -f "$pid_file"
    # shellcheck disable=SC2016
    setsid --fork sh -c 'echo $$ >"$0"; exec "$@"' "$pid_file" "${on[@]}" env -u COMMPROF_STATE "${command[@]}" \
        </dev/null >>"$state/log/$name-$host.log" 2>&1
    wait_until test -s "$pid_file"
    wait_until has_ended_or "$pid_file" "${ready[@]}"
    is_running "$pid_file" || { echo "ctl: $name ended at once: $(tail -n 3 "$state/log/$name-$host.log")" >&2 && return 1; }
}

signal_service() {
    local pid_file=$state/pid/$2-$3
    ! is_running "$pid_file" || kill "-$1" "$(<"$pid_file")" || has_ended "$pid_file"
}

end_service() {
    signal_service "$@"
    signal_service CONT "$2" "$3"
    wait_until has_ended "$state/pid/$2-$3"
    rm -f "$state/pid/$2-$3"
}

stop_service() { end_service TERM "$@"; }
kill_service() { end_service KILL "$@"; }
freeze_service() { signal_service STOP "$@"; }
thaw_service() { signal_service CONT "$@"; }

# The database has a certificate as MySQL makes one for itself, with no host's name. So setup needs no restart of it.
install_database() {
    rm -rf /etc/mysql /etc/my.cnf /etc/my.cnf.d
    mkdir /etc/my.cnf.d
    echo '!includedir /etc/my.cnf.d' >/etc/my.cnf
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=database \
        -keyout /etc/my.cnf.d/site.key -out /etc/my.cnf.d/site.pem 2>/dev/null
    printf '%s\n' '[mysqld]' ssl_cert=/etc/my.cnf.d/site.pem ssl_key=/etc/my.cnf.d/site.key >/etc/my.cnf.d/site.cnf
    mariadb-install-db --no-defaults "${mariadb_options[@]:1}" --skip-test-db --skip-name-resolve >log/db-install.log
}

create_slurms_database() {
    sql -e "CREATE USER slurm IDENTIFIED BY 'slurm'; GRANT ALL ON slurm_acct_db.* TO slurm"
    # slurmdbd would make this after a refused connection, which leaves MariaDB 11.8.9's client library unable to read results.
    sql -e 'CREATE DATABASE slurm_acct_db'
}

start_everything() {
    local host
    mkdir -p mail/{new,cur,tmp} slurmctld
    install_database
    for host in head "${nodes[@]}"; do
        start_service munge "$host"
    done
    start_service db head
    create_slurms_database
    for service in smtp slurmdbd slurmctld; do
        start_service $service head
    done
    # As at a site, so every test checks that what setup allows is enough.
    commprof setup --db-socket /run/mariadb.sock >log/setup.log
    start_service server head
    for host in "${nodes[@]}"; do
        start_service slurmd "$host"
        start_service collector "$host"
    done
    wait_until nodes_are_idle
}
