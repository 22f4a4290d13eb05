//! A generated program, and its text.

use std::fmt::Write;

use crate::{Flavour, shrink};

/// Kernels and the launches of them. Its names end in `@`, which stands for a number.
#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    pub flavour: Flavour,
    /// It has the struct `Item@`, the kernels `kernel0_@` and so on, and the functions `fill@` and `digest@`.
    /// Parts of it are marked by [`shrink::optional`].
    pub(crate) declarations: String,
    pub(crate) grid: [u32; 3],
    /// The elements of each buffer. The grid may have more threads.
    pub(crate) length: u32,
    pub(crate) launches: Vec<Launch>,
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub kernel: usize,
    /// Each is 0 or 1, for one of the first two of [`BUFFERS`].
    pub input: usize,
    pub output: usize,
    /// The uniforms `n` and `m`.
    pub numbers: [u32; 2],
}

/// The names and element types of the buffers that a program has.
pub(crate) const BUFFERS: [(&str, &str); 5] =
    [("first", "uint"), ("second", "uint"), ("tally", "uint"), ("samples", "Item@"), ("items", "Item@")];

/// All the buffers as parameters, each after `prefix`.
pub(crate) fn buffer_parameters(prefix: &str) -> String {
    BUFFERS.map(|(name, element)| format!("{prefix}RWStructuredBuffer<{element}> {name}")).join(", ")
}

pub(crate) fn buffer_arguments() -> String {
    BUFFERS.map(|(name, _)| name).join(", ")
}

impl Program {
    pub(crate) fn declarations(&self) -> String {
        shrink::unmarked(&self.declarations)
    }

    /// Adds the function `run<number>`, which prints `digest`.
    fn write(&self, number: usize, digest: u32, file: &mut String) {
        let mut text =
            format!("// Seed {}\n{}\nvoid run@(Device device)\n{{\n", self.seed, self.declarations());
        for (name, element) in BUFFERS {
            writeln!(text, "    let {name} = device.buffer<{element}>({});", self.length).unwrap();
        }
        let ([x, y, z], buffers) = (self.grid, buffer_arguments());
        writeln!(text, "    fill@({buffers});").unwrap();
        for &Launch { kernel, input, output, numbers: [n, m] } in &self.launches {
            let (input, output) = (BUFFERS[input].0, BUFFERS[output].0);
            let call = format!("kernel{kernel}_@({input}, {output}, tally, samples, items, {n}, {m}, id)");
            writeln!(
                text,
                "    __GPU_FOREACH(device, uint3({x}, {y}, {z}), LAMBDA(uint3 id) {{ {call}; }});"
            )
            .unwrap();
        }
        writeln!(text, "    printf(\"@: %u.\\n\", digest@({buffers}));\n    // CHECK: @: {digest}.\n}}\n")
            .unwrap();
        *file += &text.replace('@', &number.to_string());
    }
}

/// A test of several programs, each with the digest that it must print.
pub(crate) fn test_file(programs: &[(&Program, u32)]) -> String {
    let mut file = String::from("//TEST:EXECUTABLE(filecheck=CHECK):\n\n");
    for (number, (program, digest)) in programs.iter().enumerate() {
        program.write(number, *digest, &mut file);
    }
    let calls: String = (0..programs.len()).map(|number| format!("    run{number}(device);\n")).collect();
    file + &format!("export int main()\n{{\n    let device = Device.open();\n{calls}    return 0;\n}}\n")
}
