// `mod demo`, generated from src/demo.slang
slang_runtime::include_program!(demo);

fn main() -> Result<(), slang_runtime::Error> {
    let device = slang_runtime::Device::open()?;
    let mut values = device.buffer(&[1.0f32, 2.0])?;
    demo::scale(&device, [2, 1, 1], &mut values, 2.0)?; // an entry point
    assert_eq!(values.to_vec()?, [2.0, 4.0]);
    demo::main()?; // an exported host function
    Ok(())
}
