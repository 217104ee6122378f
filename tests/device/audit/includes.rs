//! A folder's name stays a name, although OpenCL takes all options as one string.

use devcopy::{Context, Options};

use crate::harness::Outcome;

tests![a_folder_cannot_pass_options];

fn a_folder_cannot_pass_options(context: &Context) -> Outcome {
    let source = "#ifdef PASSED\ntypedef int wanted;\n#endif";
    let check = |options| {
        context
            .compiler()
            .check_struct::<i32>(source, "wanted", &options)
    };
    check(Options::new().define("PASSED", 1))?;
    for folder in ["a\" -DPASSED -I \"b", "a\t-DPASSED", "a\n-DPASSED"] {
        assert!(
            check(Options::new().include(folder)).is_err(),
            "{folder:?} has defined a macro"
        );
    }
    Ok(())
}
