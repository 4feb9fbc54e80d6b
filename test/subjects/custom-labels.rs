// Two threads with a trace each, and one without. Stable Rust cannot export a thread-local
// symbol, so the ABI's two are in custom-labels-library.c.
use std::{hint::black_box, thread, time::Duration};

#[repr(C)]
struct Text(usize, *const u8);
#[repr(C)]
struct Label(Text, Text);
#[repr(C)]
struct LabelSet(*const Label, usize, usize);

extern "C" {
    fn use_labels(set: *const LabelSet);
}

fn with_labels(pairs: &[(&str, &str)], work: fn()) {
    let text = |text: &str| Text(text.len(), text.as_ptr());
    let labels: Vec<_> = pairs.iter().map(|(key, value)| Label(text(key), text(value))).collect();
    let set = LabelSet(labels.as_ptr(), labels.len(), labels.capacity());
    unsafe { use_labels(&set) };
    work();
    unsafe { use_labels(std::ptr::null()) };
}

macro_rules! spinner {
    ($name:ident, $distinct:expr) => {
        #[no_mangle]
        #[inline(never)]
        fn $name() {
            while black_box($distinct) > 0 {}
        }
    };
}
spinner!(first, 1);
spinner!(second, 2);
spinner!(unlabelled, 3);

fn main() {
    thread::spawn(|| with_labels(&[("trace", "one"), ("tenant", "acme")], first));
    thread::spawn(|| with_labels(&[("trace", "two")], second));
    thread::spawn(unlabelled);
    println!("running");
    thread::sleep(Duration::from_secs(60));
}
