//! Mistakes that must not compile. Each error points at the mistake and names the fix.

use std::fs;
use std::path::Path;
use std::process::Command;

/// `TRYBUILD=overwrite` writes the expected output anew.
#[test]
fn the_derive_refuses_bad_attributes() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/attributes.rs");
}

/// The compiler frames these errors in words that change with its version and its installed sources, so only ours are
/// compared. A `//~ words ... more words` comment stands above each line that must fail, and no other line may.
#[test]
fn the_compiler_refuses_equal_ids_and_types_that_do_not_fit() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mistakes");
    let manifest = String::from("package = { name = 'mistakes', edition = '2024' }\nworkspace = {}\n")
        + &format!("dependencies.framewire = {{ path = {:?}, features = ['alloc'] }}", tests.join("../codec"));
    fs::create_dir_all(package.join("src")).unwrap();
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(tests.join("../Cargo.lock"), package.join("Cargo.lock")).unwrap();

    for source in [include_str!("mistakes/constants.rs"), include_str!("mistakes/types.rs")] {
        fs::write(package.join("src/main.rs"), source).unwrap();
        let check = ["check", "--offline", "--message-format=json", "--target-dir=target"];
        let output = Command::new(env!("CARGO")).args(check).current_dir(&package).output().unwrap();
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
        let messages = messages.map(|line| line.unwrap()["message"].take());
        let errors =
            messages.filter(|message| message["level"] == "error").map(|message| message["rendered"].to_string());
        let mut errors: Vec<_> = errors.collect();
        for (line, below) in source.lines().zip(2..) {
            let Some((_, words)) = line.split_once("//~ ") else { continue };
            let place = format!("main.rs:{below}:");
            let found: Vec<_> = errors.extract_if(.., |error| error.contains(&place)).collect();
            assert!(
                found.iter().any(|error| words.split(" ... ").all(|words| error.contains(words))),
                "line {below} must fail with {words:?}, but has {found:#?}\n{}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
        assert!(errors.is_empty(), "{errors:#?}");
    }
}
