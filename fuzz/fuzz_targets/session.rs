#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    framewire_tests::checks::session(data);
});
