//! `CHECK_GRADIENTS`: compares a function's derivatives with its finite differences, at random points.

use fastrand::Rng;
use slang_compiler::Direction;
use slang_runtime::{Device, Error, Kernel};

const POINTS: usize = 16;
/// How many inputs are moved at each point.
const MAX_MOVED: usize = 32;
/// Relative to the input, or to 1 if that is less.
const STEP: f32 = 1.0 / 256.0;
/// The floats before the first record.
const HEADER: usize = 3;

pub struct GradientCheck {
    pub directions: Vec<Direction>,
    range: (f32, f32),
    seed: u64,
}

/// One input, moved at one point. The kernel's records for it are at the point, below it and above it.
struct Probe {
    point: Vec<f32>,
    input: usize,
    seed: Vec<f32>,
}

impl GradientCheck {
    pub fn new(arguments: &[String]) -> Result<Self, String> {
        let value = |flag: &str| arguments.iter().skip_while(|word| *word != flag).nth(1).map(String::as_str);
        let directions = match value("-mode") {
            None => vec![Direction::Forward, Direction::Backward],
            Some("forward") => vec![Direction::Forward],
            Some("backward") => vec![Direction::Backward],
            Some(_) => return Err("`-mode` is `forward` or `backward`".into()),
        };
        let range = value("-range").unwrap_or("-1,1").split_once(',');
        let range = range.and_then(|(least, greatest)| least.parse().ok().zip(greatest.parse().ok()));
        Ok(Self {
            directions,
            range: range.ok_or("`-range` takes two numbers, such as 0.1,4")?,
            seed: value("-seed").map_or(Ok(0), str::parse).map_err(|_| "`-seed` takes a number")?,
        })
    }

    /// Gives what is wrong, if anything is.
    pub fn run(&self, kernel: &Kernel, device: &Device) -> Result<Option<String>, Error> {
        let launch = |floats: &[f32], threads: usize| {
            let buffer = device.buffer(floats)?;
            kernel.launch(device, [threads as u32, 1, 1], &[], &[Some(buffer.raw())])?;
            buffer.to_vec()
        };
        let counts = launch(&[0.0; HEADER], 1)?;
        let [n, k, m] = [0, 1, 2].map(|position| counts[position] as usize);
        let (probes, mut floats) = (self.probes(n, k, m), vec![0.0; HEADER]);
        for Probe { point, input, seed } in &probes {
            for side in [0.0, -1.0, 1.0] {
                let start = floats.len();
                floats.extend(point);
                floats[start + input] += side * STEP * point[*input].abs().max(1.0);
                floats.extend((0..n).map(|position| f32::from(position == *input)));
                floats.extend(seed.iter().chain(std::iter::repeat_n(&0.0, 2 * m + n)));
            }
        }
        let floats = launch(&floats, 3 * probes.len())?;

        let (length, mut is_compared) = (3 * n + k + 3 * m, false);
        for (Probe { point, input, seed }, records) in probes.iter().zip(floats[HEADER..].chunks(3 * length))
        {
            let [at, below, above] = [0, 1, 2].map(|record| &records[record * length..][..length]);
            let written = |record: &[f32], position: usize| f64::from(record[2 * n + k + m + position]);
            let sample = |weights: &[f32]| {
                let sums = [below, at, above].map(|record| {
                    let terms = weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
                    terms
                        .map(|(output, &weight)| f64::from(weight) * written(record, output))
                        .fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()))
                });
                Slopes::new(
                    [below, at, above].map(|record| record[*input].into()),
                    sums.map(|(sum, _)| sum),
                    sums[1].1,
                )
            };
            let forward = (0..m).map(|output| {
                let weights: Vec<_> = (0..m).map(|position| f32::from(position == output)).collect();
                (Direction::Forward, format!("output {output}"), written(at, m + output), sample(&weights))
            });
            let backward = (
                Direction::Backward,
                format!("the outputs weighted by {seed:?}"),
                written(at, 2 * m + input),
                sample(seed),
            );
            for (direction, what, found, slopes) in forward.chain([backward]) {
                let Some(slopes) = slopes.filter(|_| self.directions.contains(&direction)) else { continue };
                is_compared = true;
                if !slopes.allow(found) {
                    let (mode, [left, right]) =
                        (if direction == Direction::Forward { "fwd_diff" } else { "bwd_diff" }, slopes.sides);
                    return Ok(Some(format!(
                        "{mode} gives {found:.6} for {what} by input {input}, but the slope is {left:.6} on one side and {right:.6} on the other\nat {point:?}"
                    )));
                }
            }
        }
        Ok((!is_compared)
            .then(|| "the function has no differentiable input with a finite output in this `-range`".into()))
    }

    fn probes(&self, n: usize, k: usize, m: usize) -> Vec<Probe> {
        let (mut rng, mut probes) = (Rng::with_seed(self.seed), Vec::new());
        for _ in 0..POINTS {
            let point: Vec<_> = (0..n + k)
                .map(|_| {
                    (f64::from(self.range.0) + rng.f64() * f64::from(self.range.1 - self.range.0)) as f32
                })
                .collect();
            let seed: Vec<_> = (0..m).map(|_| 0.5 + rng.f32()).collect();
            probes.extend(rng.choose_multiple(0..n, MAX_MOVED).into_iter().map(|input| Probe {
                point: point.clone(),
                input,
                seed: seed.clone(),
            }));
        }
        probes
    }
}

/// A right derivative lies between the slopes on the two sides, even next to a corner.
struct Slopes {
    sides: [f64; 2],
    tolerance: f64,
}

impl Slopes {
    /// `size` is the magnitude that the rounding of the outputs goes by.
    fn new(inputs: [f64; 3], outputs: [f64; 3], size: f64) -> Option<Self> {
        let sides =
            [0, 1].map(|side| (outputs[side + 1] - outputs[side]) / (inputs[side + 1] - inputs[side]));
        let rounding = 16.0 * f64::from(f32::EPSILON) * size.max(1.0) / (inputs[2] - inputs[1]);
        let tolerance = rounding + 2e-3 * sides[0].abs().min(sides[1].abs());
        sides.iter().all(|slope| slope.is_finite()).then_some(Self { sides, tolerance })
    }

    fn allow(&self, derivative: f64) -> bool {
        // After a jump, the slope on the other side only comes near.
        let ([a, b], spread) = (self.sides, (self.sides[0] - self.sides[1]).abs());
        (a.min(b) - spread - self.tolerance..=a.max(b) + spread + self.tolerance).contains(&derivative)
    }
}
