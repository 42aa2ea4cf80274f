#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let modules = tuff_fuzz::shaders::run(bytes);
    if std::env::var_os("TUFF_FUZZ_VALIDATE").is_some() {
        modules.iter().for_each(|module| tuff_fuzz::shaders::validate(module, bytes));
    }
});

// Changing bytes seldom keeps a shader well formed, so most changes are to words.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    if seed.is_multiple_of(4) {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let changed = tuff_fuzz::mutate::words(&data[..size], &mut fastrand::Rng::with_seed(seed.into()));
    let size = changed.len().min(most);
    data[..size].copy_from_slice(&changed[..size]);
    size
});
