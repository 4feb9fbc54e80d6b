// Enough generic code for rustc to inline deeply.
use std::collections::BTreeMap;

fn main() {
    let mut counts = BTreeMap::new();
    for word in std::env::args().flat_map(|text| text.split(' ').map(String::from).collect::<Vec<_>>()) {
        *counts.entry(word).or_insert(0) += 1;
    }
    println!("{:?}", counts);
}
