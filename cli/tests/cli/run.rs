//! `run`, `check` and `devices`.

use crate::support::{Run, Scratch, devices};

pub const SCALE: &str = r#"
[shader("compute")] [numthreads(64, 1, 1)]
void scale(uniform RWStructuredBuffer<float> values, uniform float factor, uint3 id : SV_DispatchThreadID)
{
    values[id.x] *= factor;
}

export int main()
{
    let device = Device.open();
    let values = device.buffer<float>(1000);
    for (uint i = 0; i < 1000; i++) values[i] = float(i);
    for (int round = 0; round < 2; round++)
        __GPU_FOREACH(device, uint3(1000, 1, 1), LAMBDA(uint3 id) { scale(values, 2.0, id); });
    printf("%s %g\n", device.name, values[999]);
    return 0;
}
"#;

#[test]
fn the_example_runs_as_a_cargo_subcommand() {
    let hello = crate::support::repository().join("examples").join("hello.slang");
    let outcome = Scratch::new(&[]).command("slang run --device cpu").arg(hello).outcome();
    outcome.prints("Hello from cpu: 0 1 4 9 16 25 36 49\n");
}

#[test]
fn the_flag_and_then_the_variable_choose_the_device() {
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    for device in devices() {
        let expected = format!("{device} 3996\n");
        scratch.command("run scale.slang").env("SLANG_DEVICE", device).outcome().prints(&expected);
        scratch
            .command("run scale.slang --device")
            .arg(device)
            .env("SLANG_DEVICE", "abacus")
            .outcome()
            .prints(&expected);
    }
    scratch
        .command("run scale.slang")
        .env("SLANG_DEVICE", "abacus")
        .outcome()
        .exits(1)
        .says("no device called `abacus`");
    scratch.run("run scale.slang --device abacus").exits(2);
}

#[test]
fn a_software_driver_is_not_chosen_unasked() {
    let gpu = slang_runtime::Device::open_named("wgpu").is_ok_and(|device| !device.is_emulated());
    let best = if gpu { "wgpu" } else { "cpu" };
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    scratch.run("run scale.slang").prints(&format!("{best} 3996\n"));
    let listing = scratch.run("devices").exits(0).stdout;
    assert!(
        listing.lines().any(|line| line.starts_with(best) && line.ends_with("(the default)")),
        "{listing}"
    );
    assert_eq!(listing.lines().count(), 4, "{listing}");
}

#[test]
fn arguments_go_in_and_the_status_comes_out() {
    let source =
        r#"export int main() { printf("%u [%s]\n", Args.count, Args.get(1)); return Args.get(0).toInt(); }"#;
    let scratch = Scratch::new(&[("args.slang", source)]);
    for mode in ["", "--interpret"] {
        let run = |arguments: &[&str]| {
            scratch.command(&format!("run args.slang {mode} --")).args(arguments).outcome()
        };
        assert_eq!(run(&["42", "--two words"]).exits(42).stdout, "2 [--two words]\n");
        run(&["42"]).exits(1).says("there is no argument 1");
        run(&["4x", ""]).exits(1).says("\"4x\" is not an `int`");
    }
}

#[test]
fn a_fault_shows_its_source_line() {
    let source = "export int main()\n{\n    int few[3] = { 1, 2, 3 };\n    return few[Args.count + 5];\n}\n";
    let scratch = Scratch::new(&[("fault.slang", source)]);
    for mode in ["", "--interpret"] {
        let outcome = scratch.run(&format!("run fault.slang {mode}")).exits(1);
        outcome
            .says("error: index 5 is out of range")
            .says(" --> fault.slang:4:")
            .says("4 |     return few[");
    }
}

#[test]
fn the_profile_has_a_row_for_each_launch() {
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    for device in devices() {
        scratch.run(&format!("run scale.slang --device {device} --profile out.json")).exits(0);
        let profile = scratch.json("out.json");
        let launches = profile["launches"].as_array().unwrap();
        assert_eq!(launches.len(), 2);
        for row in launches {
            assert!(row["kernel"].as_str().unwrap().contains("scale"), "{row}");
            assert!(row["device"] == device && row["seconds"].as_f64().unwrap() > 0.0, "{row}");
        }
    }
}

#[test]
fn launches_are_fused_if_threads_keep_to_their_own_elements() {
    let program = r#"
export int main()
{
    let device = Device.open();
    let a = device.buffer<uint>(64), b = device.buffer<uint>(64);
    __GPU_FOREACH(device, uint3(64, 1, 1), LAMBDA(uint3 id) { a[id.x] = id.x; });
    __GPU_FOREACH(device, uint3(64, 1, 1), LAMBDA(uint3 id) { b[id.x] = 2 * a[INDEX]; });
    return b[1];
}"#;
    for (index, launches, result) in [("id.x", 1, 2), ("63 - id.x", 2, 124)] {
        let scratch = Scratch::new(&[("two.slang", &program.replace("INDEX", index))]);
        for device in devices() {
            scratch.run(&format!("run two.slang --device {device} --profile out.json")).exits(result);
            assert_eq!(scratch.json("out.json")["launches"].as_array().unwrap().len(), launches);
        }
    }
}

#[test]
fn editors_get_each_diagnostic_as_a_line_of_json() {
    let scratch = Scratch::new(&[("a.slang", "int f() { return one; }\nint g() { /* é */ return two; }")]);
    let stderr = scratch.run("check a.slang --message-format json").exits(1).stderr;
    let place = |line| {
        let message: serde_json::Value = serde_json::from_str(line).unwrap();
        let span = &message["spans"][0];
        assert!(message["level"] == "error" && message["code"]["code"] == "E0200", "{message}");
        format!(
            "{} {}:{}-{}",
            span["file_name"], span["line_start"], span["column_start"], span["column_end"]
        )
    };
    assert_eq!(stderr.lines().map(place).collect::<Vec<_>>(), ["\"a.slang\" 1:18-21", "\"a.slang\" 2:26-29"]);
}

#[test]
fn an_unchanged_program_needs_no_rustc() {
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    let command = || {
        let mut command = scratch.command("run scale.slang --device cpu");
        command.env("SLANG_CACHE_DIR", scratch.path("cache"));
        command
    };
    command().outcome().prints("cpu 3996\n");
    // A `rustc` that fails shows that none is called, where a missing one would leave the interpreter.
    command().env("RUSTC", env!("CARGO")).outcome().prints("cpu 3996\n");
    scratch.write("scale.slang", SCALE.replace("*=", "+="));
    command().without_rustc().outcome().prints("cpu 1003\n");
}

#[test]
fn without_rustc_kernels_still_run() {
    let scratch = Scratch::new(&[("scale.slang", SCALE)]);
    for device in devices() {
        let mut command = scratch.command(&format!("run scale.slang --device {device}"));
        command.env("SLANG_CACHE_DIR", scratch.path("cache")).without_rustc();
        command.outcome().prints(&format!("{device} 3996\n"));
    }
}

#[cfg(unix)]
#[test]
fn a_cache_that_others_can_change_is_refused() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new(&[("scale.slang", SCALE), ("cache/compiled/note", "")]);
    std::fs::set_permissions(scratch.path("cache/compiled"), std::fs::Permissions::from_mode(0o777)).unwrap();
    let outcome = scratch.command("run scale.slang").env("SLANG_CACHE_DIR", scratch.path("cache")).outcome();
    outcome.exits(1).says("other users can change the cache");
}

#[test]
fn buffers_go_to_files_and_back() {
    let source = r#"export int main()
    {
        let device = Device.open();
        let numbers = device.loadBuffer<uint>(Args.get(0));
        __GPU_FOREACH(device, uint3(numbers.getCount(), 1, 1), LAMBDA(uint3 id) { numbers[id.x] += 1; });
        numbers.save("out.bin");
        return 0;
    }"#;
    let scratch = Scratch::new(&[("copy.slang", source), ("in.bin", "a123b123"), ("odd.bin", "a123b")]);
    for device in devices() {
        scratch.run(&format!("run copy.slang --device {device} -- in.bin")).exits(0);
        assert_eq!(scratch.text("out.bin"), "b123c123");
    }
    scratch
        .run("run copy.slang --device cpu -- odd.bin")
        .exits(1)
        .says("not a whole number of 4-byte elements");
    scratch
        .run("run copy.slang --device cpu -- none.bin")
        .exits(1)
        .says("cannot read `none.bin`")
        .says("copy.slang:4:");
}

#[test]
fn what_cannot_run_is_an_error() {
    let scratch =
        Scratch::new(&[("empty.slang", ""), ("wrong.slang", "export int main() { return missing; }")]);
    scratch.run("run empty.slang").exits(1).says("no `main`");
    scratch.run("run absent.slang").exits(1).says("cannot read `absent.slang`");
    scratch.run("run wrong.slang").exits(1).says("error[E0200]").says(" --> wrong.slang:1:28");
    scratch.run("run").exits(2);
    scratch.run("dance").exits(2);
}

#[test]
fn check_reports_every_file() {
    let wrong = "int value() { return VALUE; }\nexport int main() { return value(); }";
    let scratch = Scratch::new(&[("good.slang", SCALE), ("a.slang", wrong), ("b.slang", wrong)]);
    assert_eq!(scratch.run("check good.slang").exits(0).stderr, "");
    scratch.run("check a.slang good.slang b.slang").exits(1).says("a.slang:1:").says("b.slang:1:");
    scratch.run("check a.slang -DVALUE=1").exits(0);
}

#[test]
fn an_export_must_run_somewhere() {
    let barrier = "GroupMemoryBarrierWithGroupSync();";
    let scratch = Scratch::new(&[
        ("device.slang", &format!("export void settle() {{ {barrier} }}")),
        ("nowhere.slang", &format!("export void settle() {{ {barrier} Device.open().wait(); }}")),
    ]);
    scratch.run("check device.slang").exits(0);
    scratch.run("check nowhere.slang").exits(1).says("`settle` is exported, but no target");
}
