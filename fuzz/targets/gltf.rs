#![no_main]

use tickwire_fuzz_harness::GLTF;

libfuzzer_sys::fuzz_target!(init: GLTF.write_corpus(), |input: &[u8]| {
    GLTF.run(input);
});
