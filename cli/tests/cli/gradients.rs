//! Derivatives: random programs against finite differences, and what must not pass in silence.

use fastrand::Rng;

use crate::support::{Run, Scratch, devices, repository};

/// Writes functions with branches, loops, early returns and `inout`. Every value stays near 1.
struct Author {
    rng: Rng,
    /// The counters of the loops around the present statement.
    counters: Vec<String>,
    /// How many functions there are to call.
    callable: usize,
}

impl Author {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].into()
    }

    fn integer(&mut self) -> String {
        self.rng.choice(&self.counters).filter(|_| self.rng.bool()).cloned().unwrap_or("n".into())
    }

    fn place(&mut self) -> String {
        let index = self.integer();
        self.pick(&["x", "y", "kept", "v.x", "v[# % 3]", "row[# % 4]", "row[1]", "cell.mass", "cell.at.y"])
            .replace('#', &index)
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            return if self.rng.u8(..5) == 0 { format!("{:.2}", self.rng.f32()) } else { self.place() };
        }
        let forms = [
            "($ + $) * 0.6",
            "($ - $) * 0.6",
            "$ * tanh($)",
            "$ / (2 + sin($))",
            "cos($)",
            "max($, $ + 0.1)",
            "exp(-abs($ + 0.01))",
            "lerp($, $, 0.3)",
            "(@ ? $ : $)",
            "dot(v, v.yzx * $) * 0.2",
            "sqrt(1 + pow(2, atan($)))",
        ];
        let form = self.pick(&forms);
        self.fill(&form, depth - 1)
    }

    /// `$` is a value, `@` a condition, `%%` a place, and `...` a block.
    fn fill(&mut self, form: &str, depth: u32) -> String {
        let mut text = String::new();
        for letter in form.replace("%%", "~").replace("...", "`").chars() {
            text += &match letter {
                '$' => format!("({})", self.value(depth.min(2))),
                '@' if self.rng.bool() => format!("{} > {:.2}", self.place(), self.rng.f32() - 0.5),
                '@' => format!("{} % 3 == 1", self.integer()),
                '~' => self.place(),
                '`' => self.block(depth.saturating_sub(1)),
                other => other.into(),
            };
        }
        text
    }

    fn block(&mut self, depth: u32) -> String {
        let statements: Vec<_> = (0..self.rng.u32(1..4)).map(|_| self.statement(depth)).collect();
        format!("{{\n{}\n}}", statements.join("\n"))
    }

    fn statement(&mut self, depth: u32) -> String {
        let counter = format!("i{}", self.counters.len());
        let form = match self.rng.u8(..if depth == 0 { 7 } else { 13 }) {
            0 if !self.counters.is_empty() => self.pick(&["if (@) break;", "if (@) continue;"]),
            1 => "if (@) return $;".into(),
            2 if self.callable > 0 => {
                format!("%% = f{}($, $, v, n + 1, cell);", self.rng.usize(..self.callable))
            }
            3 => self.pick(&["v.zx = v.xy * tanh($);", "%% *= cos($);", "cell = { $, float2($, $), n };"]),
            7 | 8 => self.pick(&["if (@) ...", "if (@) ... else ..."]),
            9 => "switch (n & 3) { case 0: ... case 1: ... break; default: ... }".into(),
            10.. => {
                let form = self.pick(&[
                    "for (int # = 0; # < 3; #++) ...",
                    "for (int # = 5; # > 0; # -= 2) ...",
                    "[MaxIters(3)] for (int # = 0; # < n % 4; #++, y = sin(y)) ...",
                    "{ int # = 0; [MaxIters(3)] while (#++ < 3 && x < 0.8) ... }",
                    "{ int # = 0; [MaxIters(2)] do ... while (++# < n % 3); }",
                ]);
                self.counters.push(counter.clone());
                let text = self.fill(&form.replace('#', &counter), depth);
                self.counters.pop();
                return text;
            }
            _ => "%% = $;".into(),
        };
        self.fill(&form, depth)
    }
}

fn random_program(seed: u64) -> String {
    let mut author = Author { rng: Rng::with_seed(seed), counters: Vec::new(), callable: 0 };
    let mut text = "//TEST:CHECK_GRADIENTS:-entry f2\nstruct Cell : IDifferentiable { float mass; float2 at; int tag; }\n".to_owned();
    for (number, depth) in [1, 2, 3].into_iter().enumerate() {
        let hint = author.pick(&["", "", "[PreferRecompute]"]);
        let body = author.fill("float kept = x, row[4] = { x, y, 0.5, v.z }; ... ... return $;", depth);
        text += &format!(
            "[Differentiable] {hint} float f{number}(float x, float y, inout float3 v, int n, inout Cell cell) {{ {body} }}\n"
        );
        author.callable += 1;
    }
    text
}

/// `SLANG_GRADIENT_PROGRAMS` asks for more programs.
#[test]
fn random_programs_agree_with_finite_differences() {
    let count = std::env::var("SLANG_GRADIENT_PROGRAMS").map_or(8, |count| count.parse().unwrap());
    let scratch = Scratch::new(&[]);
    (0..count).for_each(|seed| scratch.write(&format!("tests/seed{seed}.slang"), random_program(seed)));
    let mut command = scratch.command("test --timeout 600");
    let outcome = command.args(devices().iter().flat_map(|device| ["--device", device])).outcome().exits(0);
    assert!(
        outcome.stdout.contains(&format!("{} passed", count as usize * devices().len())),
        "{}",
        outcome.stdout
    );
}

#[test]
fn a_wrong_derivative_fails_the_check() {
    let text = "//TEST:CHECK_GRADIENTS:-cpu -entry cube
        void back(inout DifferentialPair<float> x, float d) { x = diffPair(x.p, 3.2 * x.p * x.p * d); }
        [Differentiable] [BackwardDerivative(back)] float cube(float x) { return x * x * x; }";
    let scratch = Scratch::new(&[("wrong.slang", text), ("right.slang", &text.replace("3.2", "3"))]);
    assert!(scratch.run("test wrong.slang").exits(1).stdout.contains("bwd_diff gives"));
    scratch.run("test right.slang").exits(0);
}

#[test]
fn a_loop_past_its_bound_is_a_fault_at_its_line() {
    let text = r#"[Differentiable] float power(float x, int n) {
        float y = 1;
        [MaxIters(4)] for (int i = 0; i < n; i++) y *= x;
        return y;
    }
    float slope(int n) { var x = diffPair(2.0); bwd_diff(power)(x, n, 1.0); return x.d; }
    export int main() {
        let device = Device.open();
        let slopes = device.buffer<float>(1);
        for (int n = 4; n <= 5; n++) {
            if (Args.count > 0) slopes[0] = slope(n);
            else __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { slopes[0] = slope(n); });
            printf("%g\n", slopes[0]);
        }
        return 0;
    }"#;
    let scratch = Scratch::new(&[("a.slang", text)]);
    let ways = devices().into_iter().map(|device| format!("--device {device}"));
    for way in ways.chain(["--device cpu -- host".into(), "--device cpu --interpret -- host".into()]) {
        let outcome = scratch
            .run(&format!("run a.slang {way}"))
            .exits(1)
            .says("more than the 4 times")
            .says("a.slang:3:");
        assert_eq!(outcome.stdout, "32\n");
    }
}

#[test]
fn a_derivative_is_never_dropped_by_accident() {
    let head =
        "float plain(float x) { return x; } struct Note { float value; } RWStructuredBuffer<float> log;
        struct Half : IDifferentiable { float kept; no_diff float dropped; }\n";
    for (body, cause) in [
        ("return plain(x);", "lost in `plain`"),
        ("log[0] = x; return x;", "lost here"),
        ("Note note; note.value = x; return note.value;", "lost here"),
        ("Note note = { x }; return note.value;", "lost here"),
        ("Half half; half.dropped = x; return half.dropped;", "lost here"),
        ("float* p = &x; *p *= 2; return x;", "through this pointer"),
        ("return WaveActiveSum(x);", "lost in this operation"),
    ] {
        let scratch =
            Scratch::new(&[("a.slang", &format!("{head}[Differentiable] float f(float x) {{ {body} }}"))]);
        scratch.run("check a.slang").exits(1).says(cause).says("a.slang:3:");
    }
    let meant = "[Differentiable] float f(float x) { log[0] = detach(x); return plain(x) > 0 ? no_diff plain(x) : x; }";
    Scratch::new(&[("a.slang", &format!("{head}{meant}"))]).run("check a.slang").exits(0);

    let unbounded = "[Differentiable] float f(float x) {\nwhile (x < 9) x *= x; return x; }
        export void g() { var x = diffPair(2.0); bwd_diff(f)(x, 1.0); }";
    Scratch::new(&[("a.slang", unbounded)])
        .run("check a.slang")
        .exits(1)
        .says("[MaxIters")
        .says("a.slang:2:");
}

#[test]
fn the_example_fits_its_picture() {
    let scratch = Scratch::new(&[]);
    let mut command = scratch.command("run --device cpu");
    let printed = command.arg(repository().join("examples/fit-picture.slang")).outcome().exits(0).stdout;
    let errors: Vec<f32> = printed.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    assert!(errors[1] < errors[0] / 10.0, "{printed}");
    assert_ne!(scratch.read("before.png"), scratch.read("after.png"));
}
