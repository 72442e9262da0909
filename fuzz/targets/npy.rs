//! Reads a `.npy` file, as an array and as an image. The array must read back the same once written.
#![no_main]

use std::sync::LazyLock;

use spirvkit::Id;
use spirvkit::run::{Array, Image, ImageType};
use spirvkit::text::assemble;
use spirvkit_fuzz::findings::check;

static TYPES: LazyLock<[ImageType; 5]> = LazyLock::new(|| {
    ["1D 0 1 0", "2D 0 0 0", "2D 0 1 1", "3D 0 0 0", "Cube 0 1 0"].map(|form| {
        let text = format!("%1 = OpTypeFloat 32\n%2 = OpTypeImage %1 {form} 2 Unknown");
        ImageType::of(&assemble(text, &Default::default()).unwrap(), Id(2)).unwrap()
    })
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { check(input, target) });

fn target(input: &[u8]) {
    let Ok(array) = Array::from_npy(input) else { return };
    assert_eq!(Array::from_npy(&array.to_npy()).unwrap(), array);
    for ty in &*TYPES {
        if let Ok(image) = Image::from_array(array.clone(), ty) {
            assert_eq!(image.to_array(ty).bytes, image.bytes());
        }
    }
}
