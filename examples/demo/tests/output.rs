#[test]
fn prints_the_last_value() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_demo")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(output.stdout, b"1998\n");
}
