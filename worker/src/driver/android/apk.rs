//! Reads an APK's package name from its manifest, which is in Android's binary XML.

use std::io::{self, Read};
use std::path::Path;

use throng_shared::pattern;

const MAX_MANIFEST: u64 = 16 << 20;
const STRING_POOL: usize = 0x0001;
const START_ELEMENT: usize = 0x0102;
const IS_UTF8: usize = 1 << 8;

pub fn is_package(name: &str) -> bool {
    pattern!(r"^[A-Za-z][A-Za-z0-9_]*(\.[A-Za-z][A-Za-z0-9_]*)+$").is_match(name)
}

pub fn package_of(apk: &Path) -> io::Result<String> {
    let not_an_apk =
        |why: &str| io::Error::other(format!("it is not an APK, since {why}; build one with `gradle assembleDebug`"));
    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(apk)?).map_err(|_| not_an_apk("it is no ZIP archive"))?;
    let entry = archive.by_name("AndroidManifest.xml").map_err(|_| not_an_apk("it has no AndroidManifest.xml"))?;
    let mut manifest = Vec::new();
    entry.take(MAX_MANIFEST).read_to_end(&mut manifest)?;
    package_in(&manifest).filter(|name| is_package(name)).ok_or_else(|| not_an_apk("its manifest names no package"))
}

/// A little-endian number of `size` bytes.
fn number(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    Some(bytes.get(at..at + size)?.iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

fn package_in(manifest: &[u8]) -> Option<String> {
    let (mut rest, mut pool) = (manifest.get(8..)?, None);
    let root = loop {
        let (chunk, after) = rest.split_at_checked(number(rest, 4, 4)?.max(8))?;
        match number(chunk, 0, 2)? {
            STRING_POOL => pool = Some(chunk),
            START_ELEMENT => break chunk.get(number(chunk, 2, 2)?..)?,
            _ => {}
        }
        rest = after;
    };
    let (start, size, count) = (number(root, 8, 2)?, number(root, 10, 2)?, number(root, 12, 2)?);
    let text = |at: usize| string(pool?, number(root, at, 4)?);
    let package = (0..count).map(|index| start + index * size).find(|at| text(at + 4).as_deref() == Some("package"))?;
    text(package + 8).or_else(|| text(package + 16))
}

fn string(pool: &[u8], index: usize) -> Option<String> {
    let offset = number(pool, number(pool, 2, 2)? + 4 * index, 4)?;
    let bytes = pool.get(number(pool, 20, 4)? + offset..)?;
    if number(pool, 16, 4)? & IS_UTF8 == 0 {
        let units = (1..=number(bytes, 0, 2)?).map(|unit| Some(number(bytes, 2 * unit, 2)? as u16));
        return String::from_utf16(&units.collect::<Option<Vec<u16>>>()?).ok();
    }
    // Two lengths come first, each of one byte or two, and a zero ends the text.
    let length = if *bytes.first()? < 0x80 { 1 } else { 2 };
    String::from_utf8(bytes.get(2 * length..)?.split(|byte| *byte == 0).next()?.to_vec()).ok()
}
