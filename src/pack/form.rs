//! Checks the C form that is stated for a type of another crate.
//!
//! The derive describes and writes a field with `#[device_copy(as = Form)]` as if it had the type
//! `Form`, and a view of such elements as a view of `Form`. [`check_form`] makes that sound.

use super::Unpack;
use crate::layout::opaque::OpaqueField;

/// The bound that the derive puts on the C form of field `INDEX`. It is equivalent to
/// `Unpack + 'static`.
///
/// # Safety
///
/// Do not implement this trait. Derived code relies on the blanket impl being the only one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the C form of a field",
    label = "name a number, a vector, an array of them, or a struct of them that derives \
             `DeviceCopy` and `Unpack`"
)]
pub unsafe trait Form<const INDEX: usize>: Unpack + 'static {}

// SAFETY: this is the blanket impl.
#[diagnostic::do_not_recommend]
unsafe impl<T: Unpack + 'static, const INDEX: usize> Form<INDEX> for T {}

/// Says why a field of the type `F`, or its elements, cannot be sent as `C`. `None` if they can.
pub const fn check_field<F, How, C, const INDEX: usize>() -> Option<Mistake>
where
    F: OpaqueField<How>,
    C: Form<INDEX>,
{
    check_form::<F::Element, C>()
}

/// Says why the bytes of a `T` cannot be sent as a `C`. `None` if any bytes of a `T` are a valid
/// `C` that holds no address, and all of them are sent.
pub(super) const fn check_form<T, C: Unpack>() -> Option<Mistake> {
    let mistake = Mistake::EMPTY;
    Some(if size_of::<C>() != size_of::<T>() {
        mistake
            .and("the type has ")
            .and_number(size_of::<T>())
            .and(" bytes and its C form has ")
            .and_number(size_of::<C>())
            .and(": name a form of the same size")
    } else if align_of::<C>() != align_of::<T>() {
        mistake
            .and("the type is aligned to ")
            .and_number(align_of::<T>())
            .and(" and its C form to ")
            .and_number(align_of::<C>())
            .and(": name a form of the same alignment, such as an array or a struct")
    } else if !C::LAYOUT.dense {
        mistake.and("the C form has padding or ignored bytes: give each of its bytes a field")
    } else if C::ANY_BITS.is_none() {
        mistake.and("the C form does not accept any bytes: use integers for `bool`s and enums")
    } else {
        return None;
    })
}

/// A message that is put together in a constant, where `format!` does not work.
#[derive(Debug)]
pub struct Mistake {
    bytes: [u8; 160],
    len: usize,
}

impl Mistake {
    const EMPTY: Self = Self {
        bytes: [0; 160],
        len: 0,
    };

    const fn and(mut self, text: &str) -> Self {
        let free = self.bytes.split_at_mut(self.len).1;
        let place = free.split_at_mut(text.len()).0;
        place.copy_from_slice(text.as_bytes());
        self.len += text.len();
        self
    }

    const fn and_number(mut self, number: usize) -> Self {
        if number >= 10 {
            self = self.and_number(number / 10);
        }
        self.bytes[self.len] = b'0' + (number % 10) as u8;
        self.len += 1;
        self
    }

    /// The message.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => panic!("a message is made of whole strings"),
        }
    }
}
