//! CUDA without a GPU: NVRTC compiles our kernels, and a mock driver runs them on host threads.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use slang_build::Nvrtc;

use crate::support::{Run, Scratch, cargo_slang, has_tool, note_skipped, repository, skip};

const SAXPY: &str = "
[shader(\"compute\")] [numthreads(64, 1, 1)]
void saxpy(uniform StructuredBuffer<float4> x, uniform RWStructuredBuffer<float4> y, uint3 id : SV_DispatchThreadID)
{
    y[id.x] += 2 * x[id.x];
}

export int main()
{
    let device = Device.open();
    let x = device.buffer<float4>(1), y = device.buffer<float4>(1);
    x[0] = 3;
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { saxpy(x, y, id); });
    device.wait();
    StructuredBuffer<float4> view = y;
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { saxpy(view, y, id); });
    printf(\"%s %g\\n\", device.name, y[0].w);
    return 0;
}";

fn has_nvrtc() -> bool {
    Nvrtc::get().inspect_err(|error| skip(&error.to_string())).is_ok()
}

/// The folder of the mock, which is both NVRTC and the driver.
fn mock() -> Option<&'static Path> {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    if !cfg!(all(feature = "cuda", target_os = "linux")) {
        note_skipped("the mock driver needs Linux and the `cuda` feature");
        return None;
    }
    let build = || {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mock-cuda");
        std::fs::create_dir_all(&folder).unwrap();
        let mut compiler = Command::new("c++");
        compiler.args(["-std=c++17", "-shared", "-fPIC", "-pthread", "-o"]).arg(folder.join("libcuda.so.1"));
        compiler.arg(repository().join("cli/tests/cuda/mock_cuda.cpp")).outcome().exits(0);
        std::fs::copy(folder.join("libcuda.so.1"), folder.join("libnvrtc.so.13")).unwrap();
        folder
    };
    has_tool("c++").then(|| FOLDER.get_or_init(build).as_path())
}

fn on_mock(mut command: Command, mock: &Path, scratch: &Scratch) -> Command {
    command.env("LD_LIBRARY_PATH", mock).env("SLANG_NVRTC", mock).env("MOCK_CUDA_FOLDER", scratch.path(""));
    command.env("MOCK_CUDA_HEADER", repository().join("cli/tests/cuda/cuda_on_host.h"));
    command
}

#[test]
fn kernels_give_the_right_values_on_host_threads() {
    let Some(mock) = mock() else { return };
    let scratch = Scratch::new(&[]);
    let mut command = on_mock(cargo_slang(repository()), mock, &scratch);
    command.args([
        "test",
        "cli/tests/cuda",
        "tests/language",
        "tests/debugging",
        "tests/host/layouts.slang",
        "tests/host/textures.slang",
    ]);
    let outcome =
        command.args(["--device", "cuda", "--host", "interpreted", "--timeout", "300"]).outcome().exits(0);
    assert!(outcome.stdout.ends_with(" 0 failed, 0 skipped\n"), "{}", outcome.stdout);
}

#[test]
fn the_device_is_the_default_and_picks_the_entry_for_aliased_buffers() {
    let Some(mock) = mock() else { return };
    let scratch = Scratch::new(&[("saxpy.slang", SAXPY)]);
    let run = |line: &str| on_mock(scratch.command(line), mock, &scratch);
    assert!(run("devices").outcome().exits(0).stdout.starts_with("cuda  Mock GPU (sm_90) (the default)"));
    let outcome = run("run saxpy.slang --interpret").env("MOCK_CUDA_TRACE", "1").without_rustc().outcome();
    assert_eq!(outcome.stderr, "function slang_kernel\nfunction slang_kernel_aliased\n");
    outcome.prints("cuda 18\n");

    run("run saxpy.slang --interpret --device cuda --profile out.json").outcome().prints("cuda 18\n");
    assert_eq!(scratch.json("out.json")["launches"][1]["device"], "cuda");

    run("build saxpy.slang -o built").outcome().exits(0);
    run("run built").env("SLANG_NVRTC", "nowhere").outcome().prints("cuda 18\n");
    // A driver that is too old for the PTX, and a GPU that is taken, whose status cust does not know.
    for failure in ["cuModuleLoadDataEx:222", "cuDevicePrimaryCtxRetain:46"] {
        let outcome = run("run built").env("MOCK_CUDA_FAIL", failure).outcome().exits(0);
        assert!(["cpu 18\n", "wgpu 18\n"].contains(&outcome.stdout.as_str()), "{outcome:?}");
    }
}

#[test]
fn a_failure_of_the_driver_is_a_fault() {
    let Some(mock) = mock() else { return };
    let scratch = Scratch::new(&[("saxpy.slang", SAXPY)]);
    for (failure, message) in [
        ("cuInit:100", "cannot open a CUDA GPU: the mock failed (CUDA error 100)"),
        ("cuDevicePrimaryCtxRetain:46", "(CUDA error 46)"),
        (
            "cuModuleLoadDataEx:222",
            "on Mock GPU (sm_90): the mock failed (CUDA error 222)\n --> saxpy.slang:13",
        ),
        ("cuLaunchKernel:701", "cannot launch `saxpy"),
        ("cuStreamSynchronize:700", "(CUDA error 700)"),
    ] {
        let mut command =
            on_mock(scratch.command("run saxpy.slang --interpret --device cuda"), mock, &scratch);
        command.env("MOCK_CUDA_FAIL", failure).outcome().exits(1).says(message);
    }
}

#[test]
fn nvrtc_contracts_within_a_launch_and_not_across_fused_ones() {
    if !has_nvrtc() {
        return;
    }
    let source = "struct Body { float2 speed; uint kind; }
        #define EACH(...) __GPU_FOREACH(device, uint3(99, 1, 1), LAMBDA(uint3 id) { __VA_ARGS__; })
        export void apart(Device device, RWStructuredBuffer<Body> a) { EACH(a[id.x] = Body(a[id.x].speed * 1.1, 1)); EACH(a[id.x].speed += 0.3); }
        export void joined(Device device, RWStructuredBuffer<Body> a) { EACH(a[id.x].speed = a[id.x].speed * 1.1 + 0.3); }";
    let scratch = Scratch::new(&[("two.slang", source)]);
    scratch.run("build two.slang -o built").exits(0);
    assert!(scratch.text("built/joined_launch.ptx").contains("fma.rn"));
    assert!(!scratch.text("built/apart_launch_fused1.ptx").contains("fma.rn"));
}

#[test]
fn nvrtc_compiles_every_test_and_benchmark() {
    if !has_nvrtc() {
        return;
    }
    let mut command = cargo_slang(repository());
    let outcome = command
        .args(["test", "tests", "cli/tests/cuda", "--device", "nvrtc", "--timeout", "300"])
        .outcome()
        .exits(0);
    assert!(outcome.stdout.ends_with(" 0 failed, 0 skipped\n"), "{}", outcome.stdout);

    let files =
        std::fs::read_dir(repository().join("bench/kernels")).unwrap().map(|entry| entry.unwrap().path());
    let kernels: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "slang")).collect();
    assert!(kernels.len() >= 11);
    for kernel in kernels {
        for flags in ["", "-heterogeneous"] {
            let source = Scratch::new(&[])
                .command(&format!("compile -target cuda {flags}"))
                .arg(&kernel)
                .outcome()
                .exits(0);
            assert!(Nvrtc::get().unwrap().cubin(&source.stdout, "sm_90").unwrap().starts_with(b"\x7fELF"));
        }
    }
}

#[test]
fn ptx_has_wide_loads_that_are_read_only_unless_buffers_alias() {
    if !has_nvrtc() {
        return;
    }
    let scratch = Scratch::new(&[("saxpy.slang", SAXPY)]);
    let ptx = scratch.run("compile saxpy.slang -target ptx -heterogeneous").exits(0).stdout;
    let entry =
        |name: &str| ptx.split(".entry ").find(|entry| entry.starts_with(&format!("{name}("))).unwrap();
    assert!(entry("saxpy").contains("ld.global.nc.v4.") && entry("saxpy").contains("st.global.v4."), "{ptx}");
    assert!(
        entry("saxpy_aliased").contains("ld.global.v4.") && !entry("saxpy_aliased").contains(".nc"),
        "{ptx}"
    );
}

#[test]
fn a_loop_is_written_again_without_checks_unless_its_threads_meet() {
    let kernel = "[numthreads(32, 1, 1)] void sum(uniform RWStructuredBuffer<float> values, uniform int n) {
        float total = 0;
        for (int i = 0; i < n; i++) { total += values[i]; MORE; }
        values[0] = total;
    }";
    let scratch = Scratch::new(&[("sum.slang", kernel)]);
    for (more, loops) in
        [("", 2), ("GroupMemoryBarrierWithGroupSync()", 1), ("total=WaveActiveSum(total)", 1)]
    {
        let source = scratch
            .run(&format!("compile sum.slang -target cuda -heterogeneous -DMORE={more}"))
            .exits(0)
            .stdout;
        let copies: Vec<_> = source.split("while (true)").skip(1).collect();
        assert_eq!(copies.len(), loops, "{source}");
        assert_eq!(copies[0].contains("values.count"), loops == 1, "{source}");
    }
}

#[test]
fn what_is_missing_or_too_large_is_named() {
    let large = "groupshared float tile[13000];
        [numthreads(1, 1, 1)] void large(uniform RWStructuredBuffer<float> b) { tile[uint(b[0])] = 1; b[1] = tile[5]; }
        [numthreads(1, 1, 128)] void deep() {}";
    let scratch = Scratch::new(&[("saxpy.slang", SAXPY), ("large.slang", large)]);
    let mut command = scratch.command("compile saxpy.slang -o out.ptx");
    command.env("SLANG_NVRTC", "nowhere").outcome().exits(1).says("conda-forge's `cuda-nvrtc`");
    scratch
        .run("compile large.slang -target cuda -entry large")
        .exits(1)
        .says("49152 bytes of groupshared memory");
    scratch.run("compile large.slang -target cuda -entry deep").exits(1).says("64 threads along z");
}

#[test]
fn the_output_has_both_kinds_of_kernel_and_no_host_code() {
    for flags in [&[][..], &["-heterogeneous"]] {
        let mut command = cargo_slang(repository());
        command
            .args(["compile", "tests/acceptance/torch_beside_compute.slang", "-target", "cuda"])
            .args(flags);
        let source = command.outcome().exits(0).stdout;
        for wanted in ["__global__ void cubeTensors(", "__launch_bounds__(32) cubeBuffers(", "#line "] {
            assert!(source.contains(wanted), "{wanted} is not in:\n{source}");
        }
        assert!(
            ["printf", "%.3f", "Device", "#include"].iter().all(|host| !source.contains(host)),
            "{source}"
        );
    }
}
