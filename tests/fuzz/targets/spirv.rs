#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tuff_fuzz::spirv::run(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    if seed.is_multiple_of(8) {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let random = &mut fastrand::Rng::with_seed(seed.into());
    let changed = match seed % 8 {
        1 | 2 => tuff_fuzz::flow::module(random),
        _ => tuff_fuzz::mutate::instructions(&data[..size], random),
    };
    let size = changed.len().min(most);
    data[..size].copy_from_slice(&changed[..size]);
    size
});
