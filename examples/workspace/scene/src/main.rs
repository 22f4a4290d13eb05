slang_runtime::include_program!(canvas);

use canvas::{Disc, K_SIDE, OutlineDisc, Pixel};

fn main() -> Result<(), slang_runtime::Error> {
    let device = slang_runtime::Device::open()?;
    let mut picture = device.zeroed_buffer((K_SIDE * K_SIDE) as usize)?;
    let ring = OutlineDisc { shape: Disc { center: [3.0, 3.0], radius: 3.0 }, width: 0.5 };
    canvas::draw_ring(&device, [K_SIDE, K_SIDE, 1], ring, &mut picture)?;
    for row in picture.to_vec()?.chunks(K_SIDE as usize) {
        println!(
            "{}",
            String::from_iter(row.iter().map(|&pixel| if pixel == Pixel::INK { '#' } else { '.' }))
        );
    }
    Ok(())
}
