#!/bin/sh
# Fuzzes the parsers with libFuzzer, on stable Rust. Usage: scripts/fuzz.sh [SECONDS_PER_TARGET [TARGET...]]
# The corpora and the inputs that fail are kept under fuzz/target.
set -eu

# Cargo also runs this script as its RUSTC_WRAPPER, so that only priolab's own crates are instrumented.
if [ -n "${FUZZ_IS_WRAPPER:-}" ]; then
    case "${CARGO_PKG_NAME:-}" in
    priolab-*)
        exec "$@" -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=4 \
            -C llvm-args=-sanitizer-coverage-inline-8bit-counters -C llvm-args=-sanitizer-coverage-pc-table \
            -C llvm-args=-sanitizer-coverage-trace-compares
        ;;
    *) exec "$@" ;;
    esac
fi

cd "$(dirname "$0")/.."
seconds=${1:-60}
[ $# -eq 0 ] || shift
output_directory=$PWD/fuzz/target
binary=$output_directory/debug/priolab-fuzz

# The workspace's lock file pins the versions of the shared dependencies.
cp Cargo.lock fuzz/Cargo.lock
FUZZ_IS_WRAPPER=1 RUSTC_WRAPPER=$PWD/scripts/fuzz.sh \
    cargo build --quiet --manifest-path fuzz/Cargo.toml --target-dir "$output_directory"

scratch_directory=$(mktemp -d)
trap 'rm -rf "$scratch_directory"' EXIT
"$binary" >"$scratch_directory/targets"
for name in "$@"; do
    grep -q "^$name " "$scratch_directory/targets" || { echo "unknown target $name; see fuzz/src/targets.rs" >&2; exit 2; }
done

status=0
while read -r name fixture input_path; do
    case " ${*:-$name} " in *" $name "*) ;; *) continue ;; esac
    corpus=$output_directory/corpus/$name
    log=$output_directory/$name.log
    mkdir -p "$corpus"
    cp "fuzz/fixtures/$fixture/$input_path" "$corpus/seed"
    cp -R "fuzz/fixtures/$fixture" "$scratch_directory/$name"

    if FUZZ_TARGET=$name FUZZ_DIRECTORY=$scratch_directory/$name RAYON_NUM_THREADS=1 "$binary" "$corpus" \
        -max_total_time="$seconds" -timeout=20 -artifact_prefix="$output_directory/$name-" >"$log" 2>&1; then
        echo "$name: $(tail -n 1 "$log")"
    else
        echo "$name: FAILED, see $log"
        status=1
    fi
done <"$scratch_directory/targets"
exit $status
