#!/usr/bin/env bash
# Checks the cuda and wgpu devices on this machine's GPU, then times the benchmark kernels.
#
#   tar -xzf gpu-check.tar.gz && gpu-check/check.sh [FOLDER FOR RESULTS] [PART...]
#
# The parts are programs, tests, lists, random, torch and bench, and the default is all of them. It needs the NVIDIA
# driver, the CUDA toolkit for NVRTC and nvcc, and a python3 with PyTorch for CUDA, numpy and pytest.
# DEVICES replaces "cuda wgpu", and RANDOM_PROGRAMS 1000.
set -uo pipefail
results=$(realpath -m "${1:-results}")
parts=("${@:2}")
((${#parts[@]})) || parts=(programs tests lists random torch bench)
read -ra devices <<<"${DEVICES:-cuda wgpu}"
mkdir -p "$results"
cd "$(dirname "$0")" || exit
slang=$PWD/bin/cargo-slang
failed=0

# Whether the file $2 has each line of the file $1, in order.
has_lines() {
    local rest line
    rest=$(<"$2")
    while IFS= read -r line; do
        [[ $rest == *"$line"* ]] || return
        rest=${rest#*"$line"}
    done <"$1"
}

programs() {
    for expected in programs/*.expected; do
        program=${expected%.expected}
        for device in "${devices[@]}"; do
            [[ $device == cuda || ! -e $program.only-cuda ]] || continue
            log=$results/$(basename "$program")-$device.txt
            if "$slang" run "$program" --device "$device" >"$log" 2>&1 && has_lines "$expected" "$log"; then
                echo "passed $program ($device)"
            else
                echo "FAILED $program ($device)" && sed 's/^/    /' "$log"
                failed=1
            fi
        done
    done
}

# Runs directives on a device, and prints the totals. It fails unless all of them pass.
run_tests() {
    "$slang" test "${@:3}" --device "$2" --json "$results/$1-$2.json" >"$results/$1-$2.txt" 2>&1
    local status=$?
    echo "$1 ($2): $(tail -n 1 "$results/$1-$2.txt")"
    ((status == 0)) && ! grep -q '^0 passed' "$results/$1-$2.txt"
}

tests() {
    # A program that opens the CPU by name needs rustc, and has run among the programs if it is one of them.
    mapfile -t files < <(grep -rl '^//TEST' tests --include='*.slang' | xargs -d '\n' grep -L 'Device.open("cpu")')
    for device in "${devices[@]}"; do
        run_tests tests "$device" "${files[@]}" || { grep '^FAILED' "$results/tests-$device.txt"; failed=1; }
    done
}

# The lists hold tests that no device passes yet, so their totals are a score and not a verdict.
lists() {
    for list in "$PWD"/lists/*.tsv; do
        [[ -e $list ]] || continue
        for device in "${devices[@]}"; do
            mapfile -t rows < <(awk -F '\t' -v device="$device" '
                NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
                device == "cuda" || !("portable" in column) || $column["portable"] == "yes" {
                    print $column["path"] ":" $column["line"]
                }' "$list")
            (cd others && run_tests "$(basename "$list" .tsv)" "$device" "${rows[@]}")
        done
    done
}

random() {
    for device in "${devices[@]}"; do
        bin/slang-differential "$slang" --device "$device" --count "${RANDOM_PROGRAMS:-1000}" --shrink 0 --out "$results" || failed=1
    done
}

# Prints a table of the runtime's operations: by hand in CUDA, and on each device.
operations() {
    nvcc -O3 -arch=native bench/operations.cu -o bench/by-hand && bench/by-hand >bench/table || return
    for device in "${devices[@]}"; do
        "$slang" run bench/operations --device "$device" | cut -d '|' -f 2 >"bench/table-$device" || return
    done
    printf '\n| Microseconds for | By hand |' && printf ' `%s` |' "${devices[@]}"
    printf '\n|---|--:|' && printf '%.0s--:|' "${devices[@]}" && echo
    paste -d '|' bench/table "${devices[@]/#/bench/table-}" | sed 's/|/ | /g; s/.*/| & |/'
}

# The Python package on CUDA tensors. Without rustc, its tests of the CPU run on the interpreter.
torch() {
    local -x PYTHONPATH=$PWD/python/installed SLANGRS_TEST_DEVICES=cuda
    python3 -m zipfile -e python/slangrs-*.whl "$PYTHONPATH"
    python3 -m pytest --quiet -W 'ignore:rustc was not found' python >"$results/torch.txt" 2>&1 || failed=1
    grep -E '^(FAILED|ERROR)' "$results/torch.txt"
    echo "torch: $(tail -n 1 "$results/torch.txt")"
    python3 python/bench/run.py --device cuda | tee "$results/torch.md" || failed=1
}

bench() {
    for source in bench/ports/*.cu bench/slangc/*.cu; do
        [[ -e $source ]] || continue
        [[ $source == */ports/* ]] && kind=port || kind=slangc
        nvcc -w -O3 -std=c++17 -arch=native -cubin "$source" -o "bench/images/$(basename "$source" .cu).$kind" &
        compilers+=($!)
    done
    for compiler in "${compilers[@]}"; do wait "$compiler" || failed=1; done
    bin/slang-gpu-bench bench/kernels/*.toml --images bench/images | tee "$results/bench.md" || failed=1
    operations | tee -a "$results/bench.md" || failed=1
    (echo && bin/slang-example-bench "${devices[@]}") | tee -a "$results/bench.md" || failed=1
    bin/slang-program-bench >"$results/programs.json" || failed=1
}

"$slang" devices | tee "$results/devices.txt"
for part in "${parts[@]}"; do
    case $part in
    programs | tests | lists | random | torch | bench) echo && "$part" ;;
    *) echo "error: there is no part called $part" >&2 && exit 2 ;;
    esac
done
exit $failed
