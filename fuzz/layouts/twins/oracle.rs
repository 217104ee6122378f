//! Has a compiler confirm the places and values that the judge went by.
//!
//! The source is only built, so none of devcopy's checks take part.

use crate::place::BitStep;
use crate::signature::Type;
use crate::text::Text;
use crate::twin::{EnumForm, Twin};

const OPENCL: &str = "
#define HOLDS(fact) _Static_assert(fact, #fact);
#define OFFSET(S, member) __builtin_offsetof(S, member)
";
const CUDA: &str = "
#define HOLDS(fact) static_assert(fact, #fact);
#define OFFSET(S, member) __INTADDR__(&((S *)0)->member)
";

/// One source with the types of all `twins`. It builds only if the generator is right about them.
pub fn text(twins: &[&Twin]) -> Text {
    let mut text = Text::default();
    text.source += if twins[0].is_cuda() { CUDA } else { OPENCL };
    for twin in twins {
        let facts = facts(twin);
        if twin.is_cuda() {
            // A friend sees private members, and does not change the layout.
            let oracle = format!("struct Oracle{}", twin.number);
            let friend = format!("    friend {oracle};\n");
            text.add(twin, &friend, format!("{oracle} {{\n{facts}}};\n"));
        } else {
            text.add(twin, "", facts);
        }
    }
    text
}

fn facts(twin: &Twin) -> String {
    let mut text = String::new();
    for index in 0..twin.records.len() {
        let placed = twin.place(index).expect("the judge passes only valid C");
        let ty = twin.type_name(&Type::Record(index));
        text += &format!("HOLDS(sizeof({ty}) == {})\n", placed.size);
        text += &format!("HOLDS(__alignof__({ty}) == {})\n", placed.align);
        for place in placed.places.iter().filter(|it| it.member.bits.is_none()) {
            let name = &place.member.name;
            let bytes = place.bytes();
            text += &format!("HOLDS(OFFSET({ty}, {name}) == {})\n", bytes.start);
            text += &format!("HOLDS(sizeof((({ty} *)0)->{name}) == {})\n", bytes.len());
        }
        for (ordinal, step) in placed.bit_steps.iter().enumerate() {
            text += &bit_fact(twin, step, &format!("Bits{index}_{ordinal}"));
        }
    }
    for one in &twin.enums {
        let scope = match one.form {
            EnumForm::Scoped => format!("{}::", one.name),
            _ => String::new(),
        };
        for constant in &one.constants {
            let name = format!("{scope}{}{}", one.prefix, constant.name);
            text += &format!("HOLDS((int){name} == {})\n", constant.value);
        }
    }
    text
}

/// A bit-field has no address. So this repeats it in the struct `name`, after as many bits as are
/// before it in the twin, and measures the byte that follows it.
fn bit_fact(twin: &Twin, step: &BitStep, name: &str) -> String {
    let ty = twin.type_name(&step.member.ty);
    let width = step.member.bits.unwrap();
    let mut members = String::new();
    if step.free >= 8 {
        members += &format!("char bytes[{}]; ", step.free / 8);
    }
    if !step.free.is_multiple_of(8) {
        members += &format!("char bits : {}; ", step.free % 8);
    }
    members += &format!("{ty} {} : {width}; char next;", step.member.name);
    let next = step.end.div_ceil(8);
    format!("struct {name} {{ {members} }};\nHOLDS(OFFSET({name}, next) == {next})\n")
}
