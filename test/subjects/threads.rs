// Two threads run work > one of the workloads, for as many milliseconds as the argument says.
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, panic, thread};

#[inline(never)]
fn collect() -> usize {
    let hashed: HashMap<String, u32> = (0..500).map(|key| (format!("key{key}"), key)).collect();
    let sorted: BTreeMap<_, _> = hashed.into_iter().collect();
    black_box(sorted).len()
}

#[inline(never)]
fn fail(turn: usize) {
    if black_box(true) {
        panic!("turn {}", turn);
    }
}

#[inline(never)]
fn catch() -> usize {
    usize::from(panic::catch_unwind(|| fail(1)).is_err())
}

#[inline(never)]
fn work(length: Duration) {
    let start = Instant::now();
    while start.elapsed() < length {
        black_box(collect() + catch());
    }
}

fn main() {
    let length = Duration::from_millis(env::args().nth(1).unwrap().parse().unwrap());
    panic::set_hook(Box::new(|_| {}));
    let other = thread::spawn(move || work(length));
    work(length);
    other.join().unwrap();
}
