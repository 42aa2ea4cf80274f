#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tuff_fuzz::stored::run(bytes);
});
