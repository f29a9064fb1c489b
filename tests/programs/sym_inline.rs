// main calls outer, into which a method and a closure are inlined.
mod engine {
    pub struct Wheel;

    impl Wheel {
        #[inline(always)]
        pub fn turn<F: Fn(u64) -> u64>(&self, n: u64, step: F) -> u64 {
            (0..n).fold(0, |sum, i| sum ^ step(i))
        }
    }
}

#[inline(never)]
fn outer(n: u64) -> u64 {
    engine::Wheel.turn(n, |i| unsafe { std::ptr::read_volatile(&i) })
}

fn main() {
    println!("{}", outer(std::env::args().count() as u64));
}
