//! Files as editors save them, and a user's text inside generated code.

use crate::support::{Run, Scratch, devices, has_tool, skip};

const PROGRAM: &str = r#"#include "größe tabelle.slangh"
// Café
#define TWICE(x) \
    (x * 2)
export int main()
{
    printf("%d %d %d ", TWICE(__LINE__), SIZE, FROM_CONFIG);
    printf(R"(a
b)");
    return 0;
}
"#;
const HEADER: &str = "#define SIZE 5 // été\n";
const CONFIG: &str = "# Café\n[build]\ninclude = [\"common files\"]\ndefines = { FROM_CONFIG = 6 }\n";
const BROKEN: &str = "// Café\nint f()\n{\n    /* é */ return missing;\n}\n";

type Form = (&'static str, fn(&str) -> Vec<u8>);

const FORMS: [Form; 9] = [
    ("clean", |text| text.into()),
    ("BOM", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("UTF-16LE", |text| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    }),
    ("UTF-16BE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("Latin-1 comments", |text| text.split('é').map(str::as_bytes).collect::<Vec<_>>().join(&0xe9)),
    ("tabs", |text| text.replace("    ", "\t\t\t\t").into()),
    ("no final newline", |text| text.trim_end().into()),
];

#[test]
fn every_form_of_a_file_gives_the_same_result_and_positions() {
    for (form, save) in FORMS {
        let scratch = Scratch::new(&[]);
        scratch.write("mon crâte/slang.toml", save(CONFIG));
        scratch.write("mon crâte/src/à la carte.slang", save(PROGRAM));
        scratch.write("mon crâte/common files/größe tabelle.slangh", save(HEADER));
        let outcome = scratch.command("run").arg("mon crâte/src/à la carte.slang").without_rustc().outcome();
        assert_eq!(outcome.stdout, "14 5 6 a\nb", "{form}: {}", outcome.stderr);

        scratch.write("cassé.slang", save(BROKEN));
        scratch
            .run("check cassé.slang")
            .exits(1)
            .says("cannot find `missing`")
            .says("--> cassé.slang:4:20\n");
        scratch
            .run("check cassé.slang --message-format json")
            .says(r#""column_start":20"#)
            .says(r#""line_start":4"#);
        scratch.write("slang.toml", save(&CONFIG.replace("defines", "define")));
        scratch.run("check").exits(1).says("--> slang.toml:4:1\n");
    }
}

#[test]
fn bytes_that_are_not_text_are_an_error_outside_comments() {
    let scratch = Scratch::new(&[]);
    scratch.write("string.slang", b"export int main() { printf(\"caf\xe9\"); return 0; }");
    scratch.run("check string.slang").exits(1).says("save the file as UTF-8").says("string.slang:1:28");
    scratch.write("name.slang", b"static int caf\xe9 = 1;");
    scratch.run("check name.slang").exits(1).says("save the file as UTF-8").says("name.slang:1:15");
    scratch.write("wide.slang", "int f();".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    scratch.run("check wide.slang").exits(1).says("save it as UTF-8");
}

/// Each string, comment and name would end a literal or comment, or be a keyword, in some output.
const AWKWARD: &str = r###"
/// */ "quoted" \u{1} {0} ??/
struct Self { int match; int template; int é; int ö; int gl_Position; int fn; int texture; int kernel; }

/** "# r#" \ */
int unsafe(Self self, int __global__, int $ref) { return self.match + self.template + self.é - self.ö + __global__ + $ref; }

[shader("compute")] [numthreads(1, 1, 1)]
void shade(uniform RWStructuredBuffer<Self> this_, uniform RWStructuredBuffer<int> 数, uint3 loop : SV_DispatchThreadID)
{
    数[loop.x] = unsafe(this_[0], this_[0].gl_Position + this_[0].fn, this_[0].texture + this_[0].kernel);
}

export int main()
{
    let device = Device.open();
    let mod = device.buffer<Self>(1);
    let delete = device.buffer<int>(1);
    mod[0] = Self(1, 2, 40, 8, 100, 200, 1000, 2000);
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { shade(mod, delete, id); });
    String text = "\"; } */ {} {0} \\ ??/ \u202e é\t$(x) `y` %s";
    printf("%d {} \"# %% %s\n", delete[0], text);
    return delete[5];
}
"###;

pub const AWKWARD_OUTPUT: &str = "3335 {} \"# % \"; } */ {} {0} \\ ??/ \u{202e} é\t$(x) `y` %s\n";

/// A folder with the program, and the name of its file.
pub fn awkward_program() -> (Scratch, &'static str) {
    let name = if cfg!(unix) {
        "a \"b\" {c} \\d $(e) `f` %s ??( é*.slang"
    } else {
        "a 'b' {c} $(e) `f` %s é.slang"
    };
    (Scratch::new(&[(name, AWKWARD)]), name)
}

#[test]
fn a_users_text_stays_text_in_rust_and_on_each_device() {
    let (scratch, name) = awkward_program();
    for device in devices() {
        let outcome = scratch.command("run --device").args([device, name]).outcome().exits(1);
        assert_eq!(outcome.says(&format!("{name}:23:")).stdout, AWKWARD_OUTPUT);
    }
}

#[test]
fn a_users_names_stay_names_in_shaders() {
    let (scratch, name) = awkward_program();
    for output in ["k.spv", "k.wgsl", "k.hlsl", "k.comp", "k.metal"] {
        let target = if output == "k.comp" { "-target glsl" } else { "" };
        scratch.command(&format!("compile {target} -o {output}")).arg(name).outcome().exits(0);
    }
    naga::front::wgsl::parse_str(&scratch.text("k.wgsl")).unwrap();
    if has_tool("spirv-val") && has_tool("glslangValidator") {
        crate::support::validate_spirv(&scratch.path("k.spv")).exits(0);
        for line in ["-V k.comp", "-V -D -S comp -e shade k.hlsl"] {
            std::process::Command::new("glslangValidator")
                .args(line.split(' '))
                .current_dir(scratch.path(""))
                .outcome()
                .exits(0);
        }
    }
}

#[test]
fn a_users_names_stay_names_in_cuda() {
    if let Err(error) = slang_build::Nvrtc::get() {
        return skip(&error.to_string());
    }
    let (scratch, name) = awkward_program();
    let ptx = scratch.command("compile -target ptx -heterogeneous").arg(name).outcome().exits(0).stdout;
    assert!(ptx.contains(".entry shade("), "{ptx}");
}
