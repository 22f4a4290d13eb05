slang_runtime::include_program!(survey);

fn main() -> Result<(), slang_runtime::Error> {
    let readings = std::env::args().nth(1).unwrap_or("1 -5 2 3".into());
    survey::sum_of_squares(&readings).map(drop)
}
