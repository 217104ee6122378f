use devcopy::{Context, Kernel};

fn load(context: &Context) {
    let _ = Kernel::<(i32,)>::existing(context, "", "scale");
}

fn main() {}
