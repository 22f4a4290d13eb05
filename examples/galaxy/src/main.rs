//! `cargo run -p galaxy` writes `galaxy.png`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = slang_runtime::Device::open_named("wgpu")?;
    let mut stars = device.buffer(&galaxy::disc(8192))?;
    for _ in 0..100 {
        galaxy::advance(&device, &mut stars, 0.02)?;
    }
    Ok(galaxy::draw(&device, &mut stars)?.save_png("galaxy.png")?)
}
