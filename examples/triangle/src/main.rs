//! `cargo run -p triangle` writes `triangle.png`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (device, queue) = triangle::open()?;
    let pixels = triangle::draw(&device, &queue)?;
    let mut encoder =
        png::Encoder::new(std::fs::File::create("triangle.png")?, triangle::SIDE, triangle::SIDE);
    encoder.set_color(png::ColorType::Rgba);
    let mut file = encoder.write_header()?;
    file.write_image_data(&pixels)?;
    Ok(file.finish()?)
}
