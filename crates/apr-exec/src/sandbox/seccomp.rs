//! System calls that reach past namespaces and Landlock.

use std::collections::BTreeMap;

use rustix::io::Errno;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

use super::Confinement;
use super::landlock::Abi;
use super::supervisor::checked;
use crate::error::{Error, Result};

/// The filter for `confinement`, which makes up for what `landlock` cannot do.
pub(super) fn filter(confinement: Confinement, landlock: Option<Abi>) -> Result<BpfProgram> {
    if confinement == Confinement::Off {
        return Ok(Vec::new());
    }
    compile(confinement == Confinement::Namespaces, landlock)
        .map_err(|error| Error::NoConfinement(error.to_string()))
}

fn compile(isolated: bool, landlock: Option<Abi>) -> std::result::Result<BpfProgram, BackendError> {
    let argument = |index, test, value: libc::c_int| {
        SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, u64::from(value as u32))
    };
    // io_uring opens sockets without a system call, and the key ring holds the user's secrets.
    let always = [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_add_key];
    let mut denied: BTreeMap<_, Vec<SeccompRule>> = always.map(|call| (call, Vec::new())).into();

    let mut families = vec![libc::AF_UNSPEC];
    if isolated {
        families.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]);
    }
    if landlock.is_some_and(Abi::guards_unix_sockets) {
        families.push(libc::AF_UNIX);
    } else {
        // A datagram socket can be aimed at any path even when it was made as one of a pair.
        let datagram = argument(1, SeccompCmpOp::MaskedEq(0xf), libc::SOCK_DGRAM)?;
        denied.insert(libc::SYS_socketpair, vec![SeccompRule::new(vec![datagram])?]);
    }
    let other_family = families.iter().map(|family| argument(0, SeccompCmpOp::Ne, *family));
    let other_family = other_family.collect::<std::result::Result<_, _>>()?;
    denied.insert(libc::SYS_socket, vec![SeccompRule::new(other_family)?]);

    if !isolated && !landlock.is_some_and(Abi::guards_truncation) {
        denied.insert(libc::SYS_truncate, Vec::new());
    }
    if !isolated && !landlock.is_some_and(Abi::guards_signals) {
        let everyone = argument(0, SeccompCmpOp::Eq, -1)?;
        denied.insert(libc::SYS_kill, vec![SeccompRule::new(vec![everyone])?]);
    }
    let refuse = SeccompAction::Errno(libc::EACCES as u32);
    let machine = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(denied, SeccompAction::Allow, refuse, machine)?.try_into()
}

/// Restricts the calling process. Does not allocate.
pub(super) fn enforce(filter: &[sock_filter]) -> std::result::Result<(), Errno> {
    let program =
        libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut().cast() };
    let (call, mode) = (libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER);
    // Without this flag, older kernels slow the process down with speculation barriers.
    let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: both `sock_filter` types are the kernel's layout, and the kernel only copies them.
    checked(unsafe { libc::syscall(call, mode, flags, &raw const program) }).map(drop)
}
