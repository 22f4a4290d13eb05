slang_runtime::include_program!(kernels);

fn main() -> Result<(), slang_runtime::Error> {
    let device = kernels::open_device()?;
    let mut values = device.buffer(&[1.0, 2.0, 3.0])?;
    kernels::scale(&device, [3, 1, 1], &mut values, 2.0)?;
    println!("from Rust: {:?}", values.to_vec()?);
    kernels::main()?;
    Ok(())
}
