// Spends its time under main;outer;middle;spin, where middle is inlined.
use std::hint::black_box;

#[inline(never)]
fn spin(turns: u64) {
    let mut turn = 0;
    while turn < turns {
        turn = black_box(turn) + 1;
    }
}

#[inline(always)]
fn middle(turns: u64) -> u64 {
    spin(turns);
    black_box(turns)
}

#[inline(never)]
fn outer() -> u64 {
    middle(black_box(60_000_000)) + 1
}

fn main() {
    black_box(outer());
}
