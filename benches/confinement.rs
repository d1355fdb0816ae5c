//! What confinement adds to starting a command that does nothing.

use std::process::Command;

use apr_exec::{Confinement, Project, Workspace};
use criterion::Criterion;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("start");
    group.bench_function("bare", |timer| {
        timer.iter(|| Command::new("/bin/sh").args(["-c", ":"]).status())
    });
    let dir = tempfile::tempdir()?;
    for confinement in [Confinement::Off, Confinement::Landlock, Confinement::Namespaces] {
        let mut project = Project::new(dir.path(), ":");
        project.confinement = Some(confinement);
        let mut worker = Workspace::open(project)?.worker()?;
        group.bench_function(format!("{confinement:?}"), |timer| {
            timer.iter(|| worker.shell(":", &[]))
        });
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
