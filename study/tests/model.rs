//! The real embedding model against an independent runtime. `tests/slow/study` runs this.

use std::collections::BTreeMap;
use std::path::Path;

use throng_study::Embedder;

/// `embeddings.json` holds the first 16 numbers of each vector, from onnxruntime 1.32 and tokenizers 0.22.
#[test]
#[ignore = "needs the model, in the folder that EMBEDDER names"]
fn embeddings_agree_with_onnxruntime() {
    let embedder = Embedder::load(Path::new(&std::env::var("EMBEDDER").unwrap())).unwrap();
    let known: BTreeMap<String, Vec<f32>> = serde_json::from_str(include_str!("embeddings.json")).unwrap();
    for (sentence, expected) in known {
        let vector = embedder.embed(&sentence).unwrap();
        let error = vector.iter().zip(&expected).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max);
        assert!(vector.len() == 384 && error < 1e-4, "{sentence}: off by {error}");
    }
}
