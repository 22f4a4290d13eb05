use std::process::{Command, Output};

fn run(readings: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_cpp-interop")).arg(readings).output().unwrap()
}

#[test]
fn slang_and_cpp_call_each_other_and_share_statics() {
    let output = run("1 -5 2 3");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(output.stdout, b"squares: 14, 1 rejected\n");
}

#[test]
fn what_cpp_throws_is_a_fault_at_the_call() {
    for (readings, message) in [("1 two", "a reading is no number"), ("1 2 3 4 5", "index 4 is out of range")]
    {
        let output = run(readings);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{errors}");
        assert!(errors.contains(message) && errors.contains("src/survey.slang:27:"), "{errors}");
    }
}
