#!/bin/sh
# One shard, as a task of a job array. Everything comes as arguments, so no name is ever read as shell code.
folder=$1 count=$2 attempt=$3 program=$4 command=$5
shift 5
if [ "$attempt" -gt 1 ] || [ "${SLURM_RESTART_COUNT:-0}" -gt 0 ]; then
    set -- --again "$@"
fi
exec "$program" "$command" --shard "$SLURM_ARRAY_TASK_ID/$count" --as-task "$folder/$SLURM_ARRAY_TASK_ID.json" "$@"
