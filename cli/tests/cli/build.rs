//! `build`, what it writes, and running that.

use slang_runtime::{Device, ErrorKind, Program};

use crate::run::SCALE;
use crate::support::{Run, Scratch, devices, holds, repository};

/// Each piece of code has a float of its own, which shows in whatever it is compiled into.
const MARKED: &str = r#"
float shared(float x) { return x * 1.2345678; }

[shader("compute")] [numthreads(8, 1, 1)]
void first(uniform RWStructuredBuffer<float> values, uint3 id : SV_DispatchThreadID)
{
    values[id.x] = shared(values[id.x]) + 2345.679;
}

[shader("compute")] [numthreads(8, 1, 1)]
void second(uniform RWStructuredBuffer<float> values, uint3 id : SV_DispatchThreadID)
{
    values[id.x] += 34567.891;
}

void describe(float value) { printf("only the host says this: %g\n", shared(value) + 456.78912); }

export int main()
{
    let device = Device.open();
    let values = device.buffer<float>(8);
    __GPU_FOREACH(device, uint3(8, 1, 1), LAMBDA(uint3 id) { values[id.x] += 56.789123; });
    describe(values[0]);
    return 0;
}
"#;

const MARKS: [(&str, f32); 5] = [
    ("shared", 1.2345678),
    ("first", 2345.679),
    ("second", 34567.89),
    ("describe", 456.78912),
    ("launch", 56.789123),
];

/// The marks in a file, by name.
fn marks(bytes: &[u8]) -> Vec<&'static str> {
    MARKS.iter().filter(|(_, value)| holds(bytes, &value.to_le_bytes())).map(|(name, _)| *name).collect()
}

#[test]
fn each_blob_holds_its_own_kernel_and_nothing_else() {
    let scratch = Scratch::new(&[("marked.slang", MARKED)]);
    scratch.run("build marked.slang -o out").exits(0);
    let manifest = scratch.json("out/manifest.json");
    let kernels = manifest["kernels"].as_array().unwrap();
    assert_eq!(kernels.len(), 3);
    let check = |file: &serde_json::Value, expected: &[&str]| {
        let bytes = scratch.read(&format!("out/{}", file.as_str().unwrap()));
        let found = marks(&bytes);
        assert!(found.iter().all(|mark| expected.contains(mark)), "{file} holds {found:?}");
        // Other processors build a constant from halves, which a search for bytes cannot find.
        assert!(found == expected || !cfg!(target_arch = "x86_64"), "{file} holds only {found:?}");
        assert_eq!(holds(&bytes, b"only the host says this"), expected.contains(&"describe"), "{file}");
    };
    for kernel in kernels {
        let expected: &[&str] = match kernel["name"].as_str().unwrap() {
            "first" => &["shared", "first"],
            "second" => &["second"],
            _ => &["launch"],
        };
        for target in ["wgpu", "cpu"] {
            check(&kernel["blobs"][target]["location"]["file"], expected);
        }
    }
    check(&manifest["main"]["file"], &["shared", "describe"]);
}

#[test]
fn a_shader_holds_what_its_entry_points_reach() {
    let scratch = Scratch::new(&[("marked.slang", MARKED)]);
    let cases: [(&str, &[&str]); 3] = [
        ("-entry second", &["second"]),
        ("", &["shared", "first", "second"]),
        ("-heterogeneous", &["shared", "first", "second", "launch"]),
    ];
    for (flags, expected) in cases {
        scratch.run(&format!("compile marked.slang -o out.spv {flags}")).exits(0);
        assert_eq!(marks(&scratch.read("out.spv")), expected, "{flags}");
    }
}

#[test]
fn the_acceptance_programs_keep_host_and_tensor_code_out_of_blobs() {
    for (program, foreign) in [("two_entry_points", "describe"), ("torch_beside_compute", "Tensor")] {
        let scratch = Scratch::new(&[]);
        let source = repository().join("tests").join("acceptance").join(program).with_extension("slang");
        scratch.command("build -o out").arg(source).outcome().exits(0);
        for kernel in scratch.json("out/manifest.json")["kernels"].as_array().unwrap() {
            assert_eq!(
                kernel["blobs"].as_object().unwrap().len(),
                slang_build::available_targets().optional.len(),
                "{kernel}"
            );
            for blob in kernel["blobs"].as_object().unwrap().values() {
                let bytes = scratch.read(&format!("out/{}", blob["location"]["file"].as_str().unwrap()));
                assert!(
                    !holds(&bytes, foreign.as_bytes()) && !holds(&bytes, &424242u32.to_le_bytes()),
                    "{blob}"
                );
            }
        }
    }
}

#[test]
fn a_built_folder_runs_with_no_compiler() {
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    scratch.run("build scale.slang").exits(0);
    std::fs::remove_file(scratch.path("scale.slang")).unwrap();
    std::fs::rename(scratch.path("target/slang/scale"), scratch.path("moved")).unwrap();
    let program = Program::load(scratch.path("moved")).unwrap();
    for name in devices() {
        scratch
            .command("run moved --device")
            .arg(name)
            .without_rustc()
            .outcome()
            .prints(&format!("{name} 3996\n"));

        let (device, kernel) = (Device::open_named(name).unwrap(), program.kernel("scale").unwrap());
        let values = device.buffer(&[1.0f32, 2.0, 3.0]).unwrap();
        let mut data = vec![0; kernel.info(&device).unwrap().data_size as usize];
        data[..4].copy_from_slice(&10f32.to_ne_bytes());
        kernel.launch(&device, [2, 1, 1], &data, &[Some(values.raw())]).unwrap();
        assert_eq!(values.to_vec().unwrap(), [10.0, 20.0, 3.0]);
        assert_eq!(
            kernel.launch(&device, [2, 1, 1], &[], &[Some(values.raw())]).unwrap_err().kind(),
            ErrorKind::Launch
        );
    }

    scratch.write("moved/manifest.json", r#"{"version": 999}"#);
    scratch.run("run moved").exits(1).says("has format 999");
    scratch.run("run target").exits(1).says("manifest.json");
}

#[test]
fn a_rebuild_removes_only_its_own_old_files() {
    let scratch =
        Scratch::new(&[("scale.slang", SCALE), ("out/notes.wgpu", "mine"), ("site/manifest.json", "{}")]);
    scratch.run("build scale.slang -o out").exits(0);
    assert!(scratch.path("out/scale.wgpu").exists());
    scratch.write("scale.slang", "export int main() { return 0; }");
    scratch.run("build scale.slang -o out").exits(0);
    assert!(!scratch.path("out/scale.wgpu").exists());
    assert_eq!(scratch.text("out/notes.wgpu"), "mine");

    scratch.run("build scale.slang -o site").exits(1).says("choose another folder");
    assert_eq!(scratch.text("site/manifest.json"), "{}");
    scratch.write("mine/main.host.rs", "mine");
    scratch.run("build scale.slang -o mine").exits(1).says("choose another folder");
    assert_eq!(scratch.text("mine/main.host.rs"), "mine");
}

#[test]
fn without_a_config_the_programs_are_the_files_that_nothing_reads() {
    let scratch = Scratch::new(&[
        (
            "src/my-app.slang",
            "import util;\n#include \"part.slang\"\nexport int main() { return seven() + part(); }",
        ),
        ("src/util.slang", "public int seven() { return 7; }"),
        ("src/part.slang", "int part() { return seven(); }"),
    ]);
    scratch.run("check").exits(0);
    scratch.run("build -o out").exits(0);
    assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 1);
    scratch.run("run out/my_app").exits(14);
}

#[test]
fn the_config_chooses_programs_targets_and_macros() {
    let config = r#"
        [build]
        targets = ["wgpu"]
        include = ["common"]
        defines = { FACTOR = "3.0" }

        [program.triple]
        source = "shaders/main.slang"
    "#;
    let scratch = Scratch::new(&[
        ("slang.toml", config),
        ("shaders/main.slang", "#include \"scale.slang\""),
        ("common/scale.slang", &SCALE.replace("2.0", "FACTOR")),
    ]);
    scratch.run("build").exits(0);
    scratch.run("run target/slang/triple --device cpu").exits(1).says("add `cpu` to the targets");
    if crate::support::has_wgpu() {
        scratch.run("run target/slang/triple --device wgpu").prints("wgpu 8991\n");
    }
    scratch.write("slang.toml", "");
    scratch.run("build").exits(1).says("there is no program");
}
