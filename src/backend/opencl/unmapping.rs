//! Keeps NVIDIA's `clSVMFree` from destroying memory that another thread has just mapped.
//!
//! The driver reserves addresses in blocks. When it frees the last allocation of a block, it first
//! unmaps the block, and then maps inaccessible pages over the allocation with `MAP_FIXED`.
//! Whatever another thread maps into the gap in between, such as a large `Vec` or a stack, is
//! destroyed.
//!
//! No OpenCL call frees SVM in another order, and other threads cannot be kept from mapping memory.
//! So the driver is called on a thread whose seccomp filter skips that one `munmap`. The driver
//! never gives the addresses of such an allocation back, with or without the filter.

use std::mem::offset_of;
use std::{io, thread};

use libc::{
    BPF_ABS, BPF_ADD, BPF_ALU, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_LD, BPF_LDX, BPF_LSH, BPF_MEM,
    BPF_MISC, BPF_OR, BPF_RET, BPF_RSH, BPF_ST, BPF_TAX, BPF_X, c_ulong, seccomp_data, sock_filter,
};

use crate::error::{Error, Result};

/// A filter computes in 32 bits, so it counts addresses in units of 2¹⁶ bytes. The driver's blocks
/// are aligned to more than that, and Linux hands out addresses below 2⁴⁸.
const UNIT_BITS: u32 = 16;

/// Runs `body` on a new thread, on which a `munmap` of a range that holds `address` does nothing.
///
/// If the system refuses the thread or its filter, `body` does not run.
pub fn keeping_mapped(address: usize, body: impl FnOnce() + Send) -> io::Result<()> {
    thread::scope(|scope| {
        let run = || install(&mut filter(address)).map(|()| body());
        let thread = thread::Builder::new().spawn_scoped(scope, run)?;
        thread
            .join()
            .expect("a call into the driver does not panic")
    })
}

/// Fails if [`keeping_mapped`] cannot work in this process, so that no SVM could be freed.
pub fn check_support() -> Result<()> {
    keeping_mapped(0, || ()).map_err(|error| {
        Error::Unsupported(format!(
            "NVIDIA's OpenCL can destroy other threads' memory when it frees SVM, and the system \
             refuses the seccomp filter that prevents this ({error}): allow seccomp, or use CUDA"
        ))
    })
}

/// The program that skips `munmap(start, length)` if `start <= address < start + length`.
fn filter(address: usize) -> Vec<sock_filter> {
    let unit = (address >> UNIT_BITS) as u32;
    let allow = statement(BPF_RET, libc::SECCOMP_RET_ALLOW);
    let call_number = offset_of!(seccomp_data, nr) as u32;
    [
        &[statement(BPF_LD | BPF_ABS, call_number)][..],
        &[skip_next(BPF_JEQ, libc::SYS_munmap as u32, true), allow],
        &load_argument(0),
        &[skip_next(BPF_JGT, unit, false), allow],
        &[statement(BPF_ST, 0)],
        &load_argument(1),
        &[statement(BPF_LDX | BPF_MEM, 0)],
        &[statement(BPF_ALU | BPF_ADD | BPF_X, 0)],
        &[skip_next(BPF_JGT, unit, true), allow],
        // An error number of 0 makes the call succeed without running.
        &[statement(BPF_RET, libc::SECCOMP_RET_ERRNO)],
    ]
    .concat()
}

/// Loads an argument of the system call into the accumulator, as a number of units.
fn load_argument(index: usize) -> [sock_filter; 6] {
    let start = (offset_of!(seccomp_data, args) + index * size_of::<u64>()) as u32;
    let (low, high) = if cfg!(target_endian = "little") {
        (start, start + 4)
    } else {
        (start + 4, start)
    };
    [
        statement(BPF_LD | BPF_ABS, high),
        statement(BPF_ALU | BPF_LSH, u32::BITS - UNIT_BITS),
        statement(BPF_MISC | BPF_TAX, 0),
        statement(BPF_LD | BPF_ABS, low),
        statement(BPF_ALU | BPF_RSH, UNIT_BITS),
        statement(BPF_ALU | BPF_OR | BPF_X, 0),
    ]
}

fn statement(code: u32, operand: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k: operand,
    }
}

/// Skips the next instruction if comparing the accumulator with `operand` gives `outcome`.
fn skip_next(comparison: u32, operand: u32, outcome: bool) -> sock_filter {
    sock_filter {
        jt: outcome.into(),
        jf: (!outcome).into(),
        ..statement(BPF_JMP | comparison, operand)
    }
}

/// Applies `filter` to the calling thread, and to no other.
fn install(filter: &mut [sock_filter]) -> io::Result<()> {
    // Linux gives a filter only to a thread that has given up gaining privileges.
    rustix::thread::set_no_new_privs(true)?;
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    let mode = c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: `program` describes `filter`, which Linux copies during the call. A skipped `munmap`
    // only leaves memory mapped.
    match unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::without_provenance_mut;

    use super::*;

    const MIB: usize = 1 << 20;
    const ADDRESS: usize = 0x7f35_a000_0000;

    fn is_skipped((start, bytes): (usize, usize)) -> bool {
        // SAFETY: Linux refuses a start that is not aligned, so the call unmaps nothing. It
        // succeeds only if it is skipped.
        unsafe { libc::munmap(without_provenance_mut(start + 1), bytes) == 0 }
    }

    #[test]
    fn only_a_range_that_holds_the_address_stays_mapped() {
        let ranges = [
            (ADDRESS, MIB),
            (ADDRESS - (4 << 30), (4 << 30) + MIB),
            (ADDRESS - MIB, MIB),
            (ADDRESS + MIB, MIB),
            (ADDRESS + (4 << 30), MIB),
        ];
        let mut skipped = [false; 5];
        keeping_mapped(ADDRESS, || skipped = ranges.map(is_skipped)).unwrap();
        assert_eq!(skipped, [true, true, false, false, false]);
        assert_eq!(ranges.map(is_skipped), [false; 5]);
    }
}
