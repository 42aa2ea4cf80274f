//! A folder of checked files, one for each program, with a limit on its size.
//!
//! Used by the pipeline workers, and by other processes at the same time: a file appears by rename, so
//! it is whole or absent. It is only a cache, so a file that is damaged or cannot be used counts as absent.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use rustc_hash::FxBuildHasher;

const CHECKSUM_BYTES: usize = size_of::<u64>();

pub struct Folder {
    path: PathBuf,
    limit: u64,
    /// Bytes written since the folder was last trimmed.
    written: AtomicU64,
}

impl Folder {
    pub fn new(path: PathBuf, limit: u64) -> Self {
        // As if much had been written, so that the first write of each process trims.
        Self { path, limit, written: AtomicU64::new(limit) }
    }

    fn file(&self, name: u64) -> PathBuf {
        self.path.join(format!("{name:016x}"))
    }

    pub fn read(&self, name: u64) -> Option<Vec<u8>> {
        let mut data = fs::read(self.file(name)).ok()?;
        let stored = data.split_off(data.len().checked_sub(CHECKSUM_BYTES)?);
        // Trimming goes by this time. In a read-only folder nothing is trimmed either.
        let _ = File::open(self.file(name)).and_then(|file| file.set_modified(SystemTime::now()));
        (stored == checksum(name, &data)).then_some(data)
    }

    pub fn write(&self, name: u64, data: &[u8]) -> io::Result<()> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        fs::create_dir_all(&self.path)?;
        let draft = self.path.join(format!("draft-{}-{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed)));
        fs::write(&draft, [data, &checksum(name, data)].concat())
            .and_then(|()| fs::rename(&draft, self.file(name)))
            .inspect_err(|_| _ = fs::remove_file(&draft))?;
        if self.written.fetch_add(data.len() as u64, Ordering::Relaxed) + data.len() as u64 > self.limit / 8 {
            self.written.store(0, Ordering::Relaxed);
            self.trim()?;
        }
        Ok(())
    }

    /// Removes the files that were used longest ago, leaving room for what is written before the next trim.
    fn trim(&self) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.path)?.flatten().filter_map(describe).collect();
        files.sort_unstable();
        let mut kept = 0;
        for (_, size, path) in files.into_iter().rev() {
            kept += size;
            if kept > self.limit - self.limit / 8 {
                // Another process may have got there first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn checksum(name: u64, data: &[u8]) -> [u8; CHECKSUM_BYTES] {
    FxBuildHasher.hash_one((name, data)).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    struct Scratch(Folder);

    impl Scratch {
        fn new(test: &str, limit: u64) -> Self {
            Self(Folder::new(std::env::temp_dir().join(format!("tuff-{test}-{}", std::process::id())), limit))
        }
    }

    impl Drop for Scratch {
        fn drop(&mut self) {
            let _ = fs::remove_dir_all(&self.0.path);
        }
    }

    #[test]
    fn a_damaged_file_counts_as_absent_until_it_is_written_again() {
        let Scratch(folder) = &Scratch::new("damage", 1 << 20);
        folder.write(1, b"pipelines").unwrap();
        let whole = fs::read(folder.file(1)).unwrap();
        for damaged in [&whole[..3], &whole[1..], &[b"P", &whole[1..]].concat()] {
            fs::write(folder.file(1), damaged).unwrap();
            assert_eq!(folder.read(1), None);
        }
        folder.write(1, b"pipelines").unwrap();
        assert_eq!((folder.read(1), folder.read(2)), (Some(b"pipelines".to_vec()), None));
    }

    #[test]
    fn the_files_used_longest_ago_make_room() {
        let Scratch(folder) = &Scratch::new("limit", 4000);
        for name in 0..3 {
            folder.write(name, &[0; 1000]).unwrap();
            File::open(folder.file(name))
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(name))
                .unwrap();
        }
        folder.read(0).unwrap();
        folder.write(3, &[0; 1000]).unwrap();
        assert_eq!([0, 1, 2, 3].map(|name| folder.read(name).is_some()), [true, false, true, true]);
    }
}
