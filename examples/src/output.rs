//! Output that reports each failure, and loses nothing by it.

use std::fmt::Display;
use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::Path;

/// Prints a line, where `println!` would panic if standard output is closed or full.
///
/// # Errors
///
/// If it cannot be written.
pub fn print_line(line: impl Display) -> Result<(), String> {
    writeln!(io::stdout(), "{line}")
        .map_err(|error| format!("cannot write to standard output: {error}"))
}

/// Makes a file hold `bytes`. If that fails, as on a full disk, a file that was there stays as it was.
///
/// # Errors
///
/// If the file cannot be written. The message names the file.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), String> {
    write(path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening the old file shows whether it may be written, which a rename would not ask.
    let mut old = match File::options().write(true).open(path) {
        Ok(old) => old,
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        Err(_) => {
            return match path.read_link() {
                Ok(target) => write(&path.with_file_name(target), bytes),
                Err(_) => replace(path, bytes, None),
            };
        }
    };
    let metadata = old.metadata()?;
    if !metadata.is_file() {
        // A device or a pipe has no contents to lose, and must not be replaced.
        return old.write_all(bytes);
    }
    if metadata.nlink() > 1 {
        return overwrite(&old, bytes);
    }
    match replace(&path.canonicalize()?, bytes, Some(metadata.permissions())) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => overwrite(&old, bytes),
        result => result,
    }
}

/// Writes in place, for a file that has other names or whose folder is read-only. It grows first, in case the disk
/// is full.
fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    let old_len = file.metadata()?.len();
    let (start, rest) = bytes.split_at(bytes.len().min(old_len as usize));
    if let Err(error) = file.write_all_at(rest, old_len) {
        file.set_len(old_len)?;
        return Err(error);
    }
    file.write_all_at(start, 0)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Writes a new file beside `path`, and renames it once all of it is on the disk.
fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut new = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.with_file_name("."))?;
    let file = new.as_file_mut();
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    new.persist(path)?;
    Ok(())
}
