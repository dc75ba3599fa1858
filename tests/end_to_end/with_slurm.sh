#!/usr/bin/env bash
# with_slurm.sh CMD...: runs the command beside a one-node Slurm with the partitions a and b.
# It needs root. Everything lives in namespaces of its own: the only network is a private loopback,
# which is why Slurm may do without authentication, and all its processes end with the command.
set -euo pipefail
if (($$ != 1)); then
    exec unshare --net --uts --pid --mount-proc --fork --kill-child "$0" "$@"
fi
PATH=$PATH:/usr/sbin:/sbin
hostname node1
ip link set lo up
# The resolver finds nothing while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo

state=$PWD/slurm
mkdir -p "$state"/{controller,node}
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=node1(127.0.0.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
NodeName=node1 NodeAddr=127.0.0.1 CPUs=1
PartitionName=a Nodes=node1 Default=YES
PartitionName=b Nodes=node1
CONF
slurmctld -D >"$state/controller.log" 2>&1 &
slurmd -D >"$state/node.log" 2>&1 &
for ((tries = 0; tries < 300; ++tries)); do
    if [[ $(sinfo --noheader --partition a --format %t 2>/dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 0.2
done
tail "$state"/*.log >&2
exit 1
