//! The file system as a command sees it: read-only, but for its own copy and throw-away overlays.

use std::ffi::{CStr, CString};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{self, CWD, Mode, OFlags};
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_bind,
    mount_change, move_mount, open_tree,
};

use super::overlays::{Entry, Overlaid};
use super::supervisor::{Fault, LAYERS, Step, checked};
use super::{PrivateFolders, c_string};
use crate::error::Result;

const MOST_BINDS: usize = 16;
pub(super) const MOST_INNER_OVERLAYS: usize = 6;

pub(super) struct Mounts {
    /// Sources and the paths that they appear at, writable.
    binds: Vec<(CString, CString)>,
    layers: CString,
    overlays: Vec<Overlay>,
}

struct Overlay {
    dir: CString,
    is_in_project: bool,
    is_optional: bool,
    /// For a split folder, the name of its stand-in and the entries to put there.
    stand_in: Option<(CString, Vec<(CString, Entry)>)>,
    mode: Mode,
    upper: CString,
    work: CString,
    options: CString,
}

/// The name of the `index`th overlay's upper layer, inside the layers folder.
pub(super) fn upper_name(index: usize) -> String {
    format!("upper{index}")
}

impl Mounts {
    /// The paths `in_place` stay writable where they are.
    pub fn new<'a>(
        project: &'a Path,
        folders: &'a PrivateFolders,
        overlays: &[Overlaid],
        in_place: impl Iterator<Item = &'a Path>,
    ) -> Result<Self> {
        let binds =
            [(&*folders.copy, project)].into_iter().chain(in_place.map(|path| (path, path)));
        let binds = binds.map(|(from, to)| Ok((c_string(from)?, c_string(to)?)));
        let overlays =
            overlays.iter().enumerate().map(|(index, dir)| Overlay::new(index, dir, project));
        Ok(Self {
            binds: binds.collect::<Result<_>>()?,
            layers: c_string(&folders.layers)?,
            overlays: overlays.collect::<Result<_>>()?,
        })
    }

    /// Runs in the supervisor, so it does not allocate.
    pub fn apply(&self) -> Result<(), Fault> {
        let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
        mount_change(c"/", private).step("make the mounts private")?;
        // Detached now, these keep their flags and stay reachable under the overlays.
        let mut detached = Detached::default();
        for (source, target) in &self.binds {
            detached.add(source, target).step("detach a private folder")?;
        }
        make_read_only().step("make the file system read-only")?;
        self.mount_overlays(&mut detached).step("mount a throw-away overlay")?;
        for (tree, target) in detached.0.iter().flatten() {
            move_mount(tree, c"", CWD, *target, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)
                .step("bind a private folder")?;
        }
        let inert = MountFlags::NOSUID | MountFlags::NOEXEC;
        let flags = inert | MountFlags::NODEV | MountFlags::RDONLY;
        mount(c"proc", c"/proc", c"proc", flags, None).step("mount /proc")?;
        // The command gets pseudo-terminals of its own, if the machine has any.
        if mount(c"devpts", c"/dev/pts", c"devpts", inert, c"ptmxmode=0666").is_ok() {
            let _ = mount_bind(c"/dev/pts/ptmx", c"/dev/ptmx");
        }
        Ok(())
    }

    fn mount_overlays<'a>(&'a self, detached: &mut Detached<'a>) -> Result<(), Errno> {
        let flags = MountFlags::NOSUID | MountFlags::NODEV;
        mount(c"tmpfs", &*self.layers, c"tmpfs", flags, c"size=2g,nr_inodes=200k")?;
        let layers = fs::open(&*self.layers, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        // SAFETY: `LAYERS` is a placeholder that nothing else owns.
        checked(unsafe { libc::dup3(layers.as_raw_fd(), LAYERS, libc::O_CLOEXEC) })?;
        rustix::process::fchdir(&layers)?;
        for overlay in &self.overlays {
            overlay.mount(flags).or_else(|errno| overlay.is_optional.then_some(()).ok_or(errno))?;
            if overlay.is_in_project {
                detached.add(&overlay.dir, &overlay.dir)?; // the copy is about to cover it
            }
        }
        Ok(())
    }
}

/// Mounts that wait to be put in place, in order.
#[derive(Default)]
struct Detached<'a>([Option<(OwnedFd, &'a CStr)>; MOST_BINDS + MOST_INNER_OVERLAYS]);

impl<'a> Detached<'a> {
    fn add(&mut self, source: &CStr, target: &'a CStr) -> Result<(), Errno> {
        let slot = self.0.iter_mut().find(|slot| slot.is_none()).ok_or(Errno::MFILE)?;
        let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
        *slot = Some((open_tree(CWD, source, flags)?, target));
        Ok(())
    }
}

impl Overlay {
    fn new(index: usize, overlaid: &Overlaid, project: &Path) -> Result<Self> {
        let (dir, stand_in) = (&overlaid.dir, format!("lower{index}"));
        let lower = if overlaid.is_split { Path::new(&stand_in) } else { dir };
        let entries = overlaid.entries().into_iter().map(|(name, it)| Ok((c_string(name)?, it)));
        let entries = entries.collect::<Result<_>>()?;
        let (upper, work) = (upper_name(index), format!("work{index}"));
        let mut options =
            format!("userxattr,upperdir={upper},workdir={work},lowerdir=").into_bytes();
        for &byte in lower.as_os_str().as_bytes() {
            if b"\\,:".contains(&byte) {
                options.push(b'\\');
            }
            options.push(byte);
        }
        Ok(Self {
            dir: c_string(dir)?,
            is_in_project: dir.starts_with(project),
            is_optional: overlaid.is_optional,
            stand_in: overlaid.is_split.then_some((c_string(&stand_in)?, entries)),
            mode: dir.metadata().map_or(Mode::RWXU, |it| it.permissions().mode().into()),
            upper: c_string(upper)?,
            work: c_string(work)?,
            options: c_string(std::ffi::OsStr::from_bytes(&options))?,
        })
    }

    /// Must be called in the folder that holds the layers.
    fn mount(&self, flags: MountFlags) -> Result<(), Errno> {
        fs::mkdir(&*self.work, Mode::RWXU)?;
        fs::mkdir(&*self.upper, Mode::RWXU)?;
        fs::chmod(&*self.upper, self.mode)?;
        let cover = || mount(c"overlay", &*self.dir, c"overlay", flags, &*self.options);
        let Some((stand_in, entries)) = &self.stand_in else { return cover() };
        let open = |dir| fs::open(dir, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        fs::mkdir(&**stand_in, Mode::RWXU)?;
        let (real, lower) = (open(&*self.dir)?, open(&**stand_in)?);
        for (name, entry) in entries {
            stand_in_for(name, entry, &real, &lower)?;
        }
        cover()?;
        let covered = open(&*self.dir)?;
        let whole = OpenTreeFlags::OPEN_TREE_CLONE
            | OpenTreeFlags::OPEN_TREE_CLOEXEC
            | OpenTreeFlags::AT_RECURSIVE;
        for (name, _) in entries.iter().filter(|(_, it)| matches!(it, Entry::Folder | Entry::File))
        {
            // It may have been removed since it was listed.
            let _ = open_tree(&real, &**name, whole).and_then(|tree| {
                move_mount(tree, c"", &covered, &**name, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)
            });
        }
        Ok(())
    }
}

/// Makes in `lower` a copy of an entry of `real`, or a place to mount it on.
fn stand_in_for(name: &CStr, entry: &Entry, real: &OwnedFd, lower: &OwnedFd) -> Result<(), Errno> {
    let create =
        || fs::openat(lower, name, OFlags::CREATE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::RUSR);
    match entry {
        Entry::Folder => fs::mkdirat(lower, name, Mode::RWXU),
        Entry::File => create().map(drop),
        Entry::Link(target) => fs::symlinkat(&**target, lower, name),
        Entry::Copy(mode) => {
            let reading = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
            let Ok(from) = fs::openat(real, name, reading, Mode::empty()) else { return Ok(()) };
            let to = create()?;
            while fs::sendfile(&to, &from, None, 1 << 20).is_ok_and(|count| count > 0) {}
            fs::fchmod(to, Mode::from_raw_mode(*mode))
        }
    }
}

fn make_read_only() -> Result<(), Errno> {
    const ROOT: &CStr = c"/";
    let attributes = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let (pointer, size) = (&raw const attributes, size_of_val(&attributes));
    let (dir, flags) = (libc::AT_FDCWD, libc::AT_RECURSIVE);
    // SAFETY: the call only reads the path and `size` bytes of attributes.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, dir, ROOT.as_ptr(), flags, pointer, size)
    })
    .map(drop)
}
