use devcopy::trace::Traced;

fn main() {
    let _ = Traced::<[u8; 4097]>::new(|_| ());
}
