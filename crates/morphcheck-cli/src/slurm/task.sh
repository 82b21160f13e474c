#!/bin/sh
# One shard, as a task of a job array. Everything comes as arguments, so no name is ever read as shell code.
folder=$1 script=$2 count=$3 attempt=$4 program=$5 command=$6
shift 6
# Slurm runs a copy. Without the original, this is a job that was accepted after another had taken its place.
[ -e "$script" ] || exit 0
if [ "$attempt" -gt 1 ] || [ "${SLURM_RESTART_COUNT:-0}" -gt 0 ]; then
    set -- --again "$@"
fi
exec "$program" "$command" --shard "$SLURM_ARRAY_TASK_ID/$count" --as-task "$folder/$SLURM_ARRAY_TASK_ID.json" "$@"
