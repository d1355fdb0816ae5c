//! The system calls that change or look up a file, and where each keeps its arguments.

use libc::c_long;

/// What a call does to its last path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sandbox) enum Act {
    /// With the flags in this argument, and the mode in the next.
    Open(u8),
    /// With the mode in this argument.
    MakeFolder(u8),
    /// With the text of the link in the first argument.
    MakeSymlink,
    MakeNode,
    /// With a socket's address in the place of a path.
    Bind,
    Link,
    /// With the flags, if any, in this argument.
    Rename(Option<u8>),
    RemoveFolder,
    /// With the flags, if any, in this argument.
    Remove(Option<u8>),
    Truncate,
    /// Sets the mode, owner, times or extended attributes. Any flags are in this argument.
    Describe(Option<u8>),
    /// Likewise, but of a link itself.
    DescribeLink,
    Look,
}

/// The arguments that hold a descriptor, and a path from there. Either may be absent.
pub(in crate::sandbox) type Place = (Option<u8>, Option<u8>);
pub(in crate::sandbox) type Row = (c_long, Act, &'static [Place]);

const PATH: &[Place] = &[(None, Some(0))];
const PATH_AT: &[Place] = &[(Some(0), Some(1))];
const TWO_PATHS_AT: &[Place] = &[(Some(0), Some(1)), (Some(2), Some(3))];
const DESCRIPTOR: &[Place] = &[(Some(0), None)];

/// The same on every architecture, and not yet named by `libc` on all.
const SYS_FCHMODAT2: c_long = 452;
#[cfg(not(target_arch = "x86_64"))]
const SYS_RENAMEAT: c_long = 38;
#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;

pub(in crate::sandbox) const CHANGES: [&[Row]; 2] = [
    &[
        (libc::SYS_openat, Act::Open(2), PATH_AT),
        (libc::SYS_mkdirat, Act::MakeFolder(2), PATH_AT),
        (libc::SYS_symlinkat, Act::MakeSymlink, &[(Some(1), Some(2))]),
        (libc::SYS_mknodat, Act::MakeNode, PATH_AT),
        (libc::SYS_bind, Act::Bind, &[(None, Some(1))]),
        (libc::SYS_linkat, Act::Link, TWO_PATHS_AT),
        (SYS_RENAMEAT, Act::Rename(None), TWO_PATHS_AT),
        (libc::SYS_renameat2, Act::Rename(Some(4)), TWO_PATHS_AT),
        (libc::SYS_unlinkat, Act::Remove(Some(2)), PATH_AT),
        (libc::SYS_truncate, Act::Truncate, PATH),
        (libc::SYS_fchmod, Act::Describe(None), DESCRIPTOR),
        (libc::SYS_fchmodat, Act::Describe(None), PATH_AT),
        (SYS_FCHMODAT2, Act::Describe(Some(3)), PATH_AT),
        (libc::SYS_fchown, Act::Describe(None), DESCRIPTOR),
        (libc::SYS_fchownat, Act::Describe(Some(4)), PATH_AT),
        (libc::SYS_utimensat, Act::Describe(Some(3)), PATH_AT),
        (libc::SYS_setxattr, Act::Describe(None), PATH),
        (libc::SYS_lsetxattr, Act::DescribeLink, PATH),
        (libc::SYS_fsetxattr, Act::Describe(None), DESCRIPTOR),
        (libc::SYS_removexattr, Act::Describe(None), PATH),
        (libc::SYS_lremovexattr, Act::DescribeLink, PATH),
        (libc::SYS_fremovexattr, Act::Describe(None), DESCRIPTOR),
    ],
    #[cfg(not(target_arch = "x86_64"))]
    &[],
    #[cfg(target_arch = "x86_64")]
    &[
        (libc::SYS_open, Act::Open(1), PATH),
        (libc::SYS_creat, Act::Open(0), PATH),
        (libc::SYS_mkdir, Act::MakeFolder(1), PATH),
        (libc::SYS_symlink, Act::MakeSymlink, &[(None, Some(1))]),
        (libc::SYS_mknod, Act::MakeNode, PATH),
        (libc::SYS_link, Act::Link, &[(None, Some(0)), (None, Some(1))]),
        (libc::SYS_rename, Act::Rename(None), &[(None, Some(0)), (None, Some(1))]),
        (libc::SYS_rmdir, Act::RemoveFolder, PATH),
        (libc::SYS_unlink, Act::Remove(None), PATH),
        (libc::SYS_chmod, Act::Describe(None), PATH),
        (libc::SYS_chown, Act::Describe(None), PATH),
        (libc::SYS_lchown, Act::DescribeLink, PATH),
        (libc::SYS_utime, Act::Describe(None), PATH),
        (libc::SYS_utimes, Act::Describe(None), PATH),
        (libc::SYS_futimesat, Act::Describe(None), PATH_AT),
    ],
];

pub(in crate::sandbox) const LOOKUPS: &[Row] = &[
    (libc::SYS_newfstatat, Act::Look, PATH_AT),
    (libc::SYS_statx, Act::Look, PATH_AT),
    (libc::SYS_faccessat, Act::Look, PATH_AT),
    (libc::SYS_faccessat2, Act::Look, PATH_AT),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_stat, Act::Look, PATH),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lstat, Act::Look, PATH),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_access, Act::Look, PATH),
];

/// An `open` with none of these only reads.
pub(in crate::sandbox) const WRITING_FLAGS: [i32; 4] =
    [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];

impl Act {
    /// The argument that holds the flags of an `open`. `creat` has none, and only a path before
    /// its mode.
    pub fn open_flags(self) -> Option<u8> {
        match self {
            Self::Open(index @ 1..) => Some(index),
            _ => None,
        }
    }
}
