//! Turns frames of a bundle into frames of its sources, so that a bug keeps its id when the bundle is rebuilt.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use sourcemap::{DecodedMap, SourceView};
use throng_shared::finding::StackFrame;
use throng_shared::route;
use tokio::sync::Mutex;

use crate::guard::Scope;
use crate::http;

const DEADLINE: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 64 << 20;
const MAX_SCRIPTS: usize = 200;

#[derive(Default)]
pub struct SourceMaps(Mutex<HashMap<String, Option<Arc<Mapped>>>>);

struct Mapped {
    bundle: SourceView,
    map: DecodedMap,
}

impl SourceMaps {
    pub async fn resolve(&self, stack: &mut [StackFrame], scope: &Scope) {
        let is_script = |url: &str| throng_shared::pattern!(r"\.[cm]?js($|\?)").is_match(url);
        for frame in stack.iter_mut().filter(|frame| is_script(&frame.url) && scope.is_first_party(&frame.url)) {
            let mut known = self.0.lock().await;
            if !known.contains_key(&frame.url) && known.len() < MAX_SCRIPTS {
                known.insert(frame.url.clone(), load(&frame.url, scope).await.map(Arc::new));
            }
            if let Some(original) = known.get(&frame.url).and_then(|mapped| mapped.as_ref()?.original(frame)) {
                *frame = original;
            }
        }
    }
}

impl Mapped {
    fn original(&self, frame: &StackFrame) -> Option<StackFrame> {
        let (line, column) = (frame.line.checked_sub(1)?, frame.column.checked_sub(1)?);
        let token = self.map.lookup_token(line, column)?;
        let minified = frame.function.rsplit('.').next().unwrap_or_default();
        let function = self.map.get_original_function_name(line, column, Some(minified), Some(&self.bundle));
        let source = token.get_source()?.rsplit("://").next()?.trim_start_matches(['.', '/']);
        Some(StackFrame {
            function: function.unwrap_or(if minified.len() > 3 { minified } else { "" }).to_owned(),
            url: format!("{}/{source}", route::origin(&frame.url)),
            line: token.get_src_line() + 1,
            column: token.get_src_col() + 1,
        })
    }
}

async fn load(url: &str, scope: &Scope) -> Option<Mapped> {
    let bundle = fetch(url, scope).await?;
    let reference = sourcemap::locate_sourcemap_reference_slice(&bundle).ok()??;
    let map = match reference.get_embedded_sourcemap().ok()? {
        Some(map) => map,
        None => sourcemap::decode_slice(&fetch(&reference.resolve(url)?, scope).await?).ok()?,
    };
    Some(Mapped { bundle: SourceView::new(String::from_utf8_lossy(&bundle).into()), map })
}

async fn fetch(url: &str, scope: &Scope) -> Option<Vec<u8>> {
    if !scope.is_first_party(url) || scope.objection(url, false).is_some() {
        return None;
    }
    let config = Some(&scope.config).filter(|_| scope.is_trusted(url));
    let mut reply = http::send("GET", url, config, DEADLINE).await.ok()?.error_for_status().ok()?;
    let mut body = Vec::new();
    while let Some(chunk) = reply.chunk().await.ok().filter(|_| body.len() < MAX_BYTES)? {
        body.extend(chunk);
    }
    Some(body)
}
