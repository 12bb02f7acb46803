//! The pages of the manual, taken apart. The binary's own tests use this too, since only they can reach its parser.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    /// Each block of code with its language, if it names one.
    pub blocks: Vec<(String, String)>,
    /// Code within sentences and tables.
    pub spans: Vec<String>,
    pub links: Vec<String>,
    /// The headings as GitHub turns them into fragments.
    pub anchors: BTreeSet<String>,
}

pub fn all() -> Vec<Page> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = [root.to_owned(), root.join("docs")].into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let paths: BTreeSet<PathBuf> = files.map(|file| file.unwrap().path()).collect();
    paths
        .iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .map(|path| Page::read(path))
        .collect()
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let (mut page, mut text) = (Self { path: path.to_owned(), ..Self::default() }, String::new());
        let mut language = String::new();
        for event in Parser::new_ext(&std::fs::read_to_string(path).unwrap(), Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (text, language) = (String::new(), name.into_string())
                }
                Event::Start(Tag::CodeBlock(_) | Tag::Heading { .. }) => (text, language) = Default::default(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string())
                }
                Event::Text(part) => text += &part,
                Event::Code(code) => {
                    text += &code;
                    page.spans.push(code.into_string());
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::End(TagEnd::Heading(_)) => {
                    text.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
                    page.anchors.insert(text.to_lowercase().replace(' ', "-"));
                }
                _ => {}
            }
        }
        page
    }

    /// The words of each `throng` command in a block of code.
    pub fn commands(&self) -> Vec<Vec<String>> {
        let joined: Vec<String> = self.blocks.iter().map(|(_, code)| code.replace("\\\n", " ")).collect();
        joined.iter().flat_map(|code| code.lines()).filter_map(command).collect()
    }
}

/// A `throng` command without the variables before it, and without what the shell does with its output.
pub fn command(line: &str) -> Option<Vec<String>> {
    let words = shlex::split(line)?.into_iter().skip_while(|word| word.contains('='));
    let words: Vec<String> = words.take_while(|word| !word.starts_with(['|', '>', '&'])).collect();
    (words.first()? == "throng").then_some(words)
}
