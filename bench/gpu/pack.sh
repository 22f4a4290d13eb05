#!/usr/bin/env bash
# Packs all that check.sh needs on a machine with an NVIDIA GPU and no Rust.
#
#   bench/gpu/pack.sh OUT.tar.gz [TESTS LIST.tsv...]
#
# It needs Rust, NVRTC, and maturin unless WHEEL names a wheel of python/. With SLANGC set, slangc's CUDA is packed
# too. TESTS is a folder of other tests, and each list has columns `path` and `line` that name directives in it.
set -euo pipefail
[[ $# -ge 1 ]] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
repository=$(realpath "$(dirname "$0")/../..")
archive=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
pack=$work/gpu-check
mkdir -p "$pack"/{bin,programs,bench/images,bench/slangc}

target=${CARGO_TARGET_DIR:-$repository/target}
programs=(cargo-slang slang-gpu-bench slang-differential slang-program-bench slang-example-bench)
(cd "$repository" && cargo build --release --locked "${programs[@]/#/--package=}" --target-dir "$target")
install -s "${programs[@]/#/$target/release/}" "$pack/bin"
slang=$pack/bin/cargo-slang

for kernel in "$repository"/bench/kernels/*.slang; do
    name=$(basename "$kernel" .slang)
    "$slang" build "$kernel" -o "$pack/bench/images/$name"
    "$slang" compile "$kernel" -target ptx -heterogeneous -o "$pack/bench/images/$name.ours"
    [[ -z ${SLANGC:-} ]] || "$SLANGC" "$kernel" -target cuda -entry "$name" -o "$pack/bench/slangc/$name.cu"
done
cp -r "$repository"/bench/{kernels,gpu/ports,gpu/host/operations.cu} "$pack/bench"
"$slang" build "$repository/bench/gpu/host/operations.slang" -o "$pack/bench/operations"

# These are built here, since their host code and CPU kernels need rustc.
for source in "$repository"/{tests/acceptance,cli/tests/cuda}/*.slang; do
    if grep -q '^//TEST:EXECUTABLE(filecheck=CHECK):$' "$source"; then
        program=$pack/programs/$(basename "$source" .slang)
        "$slang" build "$source" -o "$program"
        sed -n 's|.*// CHECK[A-Z-]*: ||p' "$source" >"$program.expected"
        [[ $source != */cuda/* ]] || touch "$program.only-cuda"
    fi
done
cp -r "$repository/tests" "$repository/bench/gpu/check.sh" "$pack"

mkdir "$pack/python"
cp -r "$repository"/python/{tests,examples,bench,pyproject.toml} "$pack/python"
if [[ -n ${WHEEL:-} ]]; then
    cp "$WHEEL" "$pack/python"
else
    maturin build --release --locked -m "$repository/python/Cargo.toml" --target-dir "$target" --out "$pack/python"
fi

if [[ $# -ge 3 ]]; then
    cp -r "$2" "$pack/others"
    mkdir "$pack/lists"
    cp "${@:3}" "$pack/lists"
fi

tar -czf "$archive" -C "$work" gpu-check
bytes=$(stat -c %s "$archive")
echo "packed $archive: $((bytes / 1000000)) MB"
((bytes < 50000000)) || { echo "error: that is past the limit of 50 MB" >&2; exit 1; }
