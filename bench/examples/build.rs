fn main() {
    slang_build::build();
}
