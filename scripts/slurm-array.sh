#!/bin/sh
# Distributes a run over a Slurm cluster: submits an array job with one task per shard, and a dependent job that merges
# the shards.
#
#   scripts/slurm-array.sh SHARDS OUT EXPERIMENT [OPTIONS OF priolab run...]
#
# The working directory, the data and the binary must be on a file system that all nodes share. PRIOLAB is the path of the
# binary, and CPUS the number of cores per job. sbatch reads SBATCH_PARTITION, SBATCH_TIMELIMIT etc. from the environment.
set -eu

if [ $# -lt 3 ]; then
    echo "usage: $0 SHARDS OUT EXPERIMENT [OPTIONS OF priolab run...]" >&2
    exit 2
fi
shard_count=$1
output_directory=${2%/}
shift 2
priolab=$(command -v "${PRIOLAB:-priolab}") || {
    echo "error: cannot find ${PRIOLAB:-priolab}; install it, or set PRIOLAB to its path" >&2
    exit 1
}
mkdir -p "$output_directory.shards"

# Prints the job ID, and fails if there is none. sbatch passes the script's arguments unchanged, so no shell parses them
# a second time.
submit_job() {
    sbatch --parsable --cpus-per-task="${CPUS:-1}" --output="$output_directory.shards/%x-%A-%a.log" "$@" |
        cut -d ';' -f 1 | grep .
}

array_job_id=$(
    submit_job --job-name=shard --array="1-$shard_count" \
        /dev/stdin "$priolab" "$shard_count" "$output_directory" "$@" <<'JOB'
#!/bin/sh
priolab=$1
shard_count=$2
output_directory=$3
shift 3
exec "$priolab" run "$@" --threads "$SLURM_CPUS_PER_TASK" \
    --shard "$SLURM_ARRAY_TASK_ID/$shard_count" --out "$output_directory.shards/$SLURM_ARRAY_TASK_ID"
JOB
)
merge_job_id=$(
    submit_job --job-name=merge --dependency="afterok:$array_job_id" --kill-on-invalid-dep=yes \
        /dev/stdin "$priolab" "$shard_count" "$output_directory" <<'JOB'
#!/bin/sh
priolab=$1
shard_count=$2
output_directory=$3
set --
for shard in $(seq "$shard_count"); do
    set -- "$@" "$output_directory.shards/$shard"
done
exec "$priolab" merge "$@" --threads "$SLURM_CPUS_PER_TASK" --out "$output_directory"
JOB
)
echo "Job $array_job_id runs the shards, and job $merge_job_id merges them into $output_directory." \
    "Their logs are in $output_directory.shards."
