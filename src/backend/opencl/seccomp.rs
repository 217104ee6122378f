//! Runs a call into a driver so that the call cannot map memory at one address.

use std::mem::offset_of;
use std::{io, thread};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, c_ulong, seccomp_data, sock_filter};

/// Runs `body` on a new thread, on which every `mmap` at `address` fails.
///
/// If the system refuses the thread or its filter, `body` does not run.
pub fn without_mmap_at(address: u64, body: impl FnOnce() + Send) -> io::Result<()> {
    thread::scope(|scope| {
        let run = || install(&mut filter(address)).map(|()| body());
        let thread = thread::Builder::new().spawn_scoped(scope, run)?;
        thread.join().expect("a driver's call does not panic")
    })
}

/// The program that refuses `mmap(address, ..)`, and allows every other system call.
fn filter(address: u64) -> Vec<sock_filter> {
    let statement = |code: u32, operand: u32| sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k: operand,
    };
    // A filter reads 32 bits at a time.
    let halves: [u32; 2] = bytemuck::cast(address);
    let conditions = [
        (offset_of!(seccomp_data, nr), libc::SYS_mmap as u32),
        (offset_of!(seccomp_data, args), halves[0]),
        (offset_of!(seccomp_data, args) + 4, halves[1]),
    ];
    let mut program = Vec::new();
    for (offset, expected) in conditions {
        let skip_next_if_equal = sock_filter {
            jt: 1,
            ..statement(BPF_JMP | BPF_JEQ, expected)
        };
        program.extend([
            statement(BPF_LD | BPF_ABS, offset as u32),
            skip_next_if_equal,
            statement(BPF_RET, libc::SECCOMP_RET_ALLOW),
        ]);
    }
    let refusal = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;
    program.push(statement(BPF_RET, refusal));
    program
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
    // SAFETY: `program` describes `filter`, which Linux copies during the call.
    match unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::without_provenance_mut;

    use super::*;

    const ADDRESS: u64 = 0x7f35_a000_0000;

    fn is_refused(address: u64) -> bool {
        let start = without_provenance_mut(address as usize);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a length of zero is invalid, so the call maps nothing.
        unsafe { libc::mmap(start, 0, libc::PROT_NONE, flags, -1, 0) };
        io::Error::last_os_error().raw_os_error() == Some(libc::EPERM)
    }

    #[test]
    fn only_that_address_is_refused_and_only_on_that_thread() {
        let addresses = [ADDRESS, ADDRESS + (1 << 20), ADDRESS + (1 << 32), 0];
        let mut refused = [false; 4];
        without_mmap_at(ADDRESS, || refused = addresses.map(is_refused)).unwrap();
        assert_eq!(refused, [true, false, false, false]);
        assert_eq!(addresses.map(is_refused), [false; 4]);
    }
}
