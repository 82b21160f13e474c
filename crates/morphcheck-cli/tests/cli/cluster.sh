#!/usr/bin/env bash
# Starts a Slurm of one node, runs a command against it, and ends with that. It expects namespaces of its own.
set -euo pipefail
home=$1
shift
ip link set lo up
# The daemons' lookups fail if 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo
hostname localhost
mkdir -p "$home/state" "$home/spool"
head -c 1024 /dev/urandom >"$home/munge.key"
chmod 600 "$home/munge.key"
export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
NodeName=localhost CPUs=4 State=UNKNOWN
PartitionName=all Nodes=localhost Default=YES State=UP
END
munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munge.pid" --seed-file="$home/munge.seed" >"$home/munge.log" 2>&1 &
for _ in {1..300}; do [ -S "$home/munge.socket" ] || sleep 0.1; done
slurmctld -D >"$home/slurmctld.log" 2>&1 &
slurmd -D -N localhost >"$home/slurmd.log" 2>&1 &
for _ in {1..600}; do
    if [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 0.1
done
tail "$home"/*.log >&2
exit 99
