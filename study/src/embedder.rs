//! Sentence embeddings from an ONNX export of a BERT model, pooled as sentence-transformers does.

use std::error::Error;
use std::path::{Path, PathBuf};

use rten::{Model, Value};
use rten_text::tokenizer::{EncodeOptions, Tokenizer};

use crate::hub::{NETWORK, TOKENIZER};
use crate::pooling;

/// Longer sentences are cut, as the model's own tokenizer file asks.
const MOST_TOKENS: usize = 128;

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot use the embedding model in {folder}: {cause}. The folder needs the {NETWORK} and {TOKENIZER} of all-MiniLM-L6-v2"
)]
pub struct EmbedderError {
    folder: PathBuf,
    cause: String,
}

pub struct Embedder {
    folder: PathBuf,
    tokenizer: Tokenizer,
    network: Model,
}

impl Embedder {
    /// Loads the model and tries it once, so that one of another kind fails here and not after the campaigns.
    pub fn load(folder: &Path) -> Result<Self, EmbedderError> {
        let failed = |cause| EmbedderError { folder: folder.to_owned(), cause };
        let embedder = Self {
            tokenizer: Tokenizer::from_file(folder.join(TOKENIZER))
                .map_err(|error| failed(format!("{TOKENIZER}: {error}")))?,
            network: Model::load_file(folder.join(NETWORK)).map_err(|error| failed(format!("{NETWORK}: {error}")))?,
            folder: folder.to_owned(),
        };
        embedder.embed("").map(|_| embedder)
    }

    /// The mean of the tokens' vectors, of length 1.
    pub fn embed(&self, sentence: &str) -> Result<Vec<f32>, EmbedderError> {
        self.infer(sentence).map_err(|error| EmbedderError { folder: self.folder.clone(), cause: error.to_string() })
    }

    fn infer(&self, sentence: &str) -> Result<Vec<f32>, Box<dyn Error>> {
        // This tokenizer lacks BERT's rule that each Chinese character is a word.
        let spaced = throng_shared::pattern!(r"\p{Han}").replace_all(sentence, " $0 ");
        let options = EncodeOptions { max_chunk_len: Some(MOST_TOKENS), overlap: 0 };
        let encoded = self.tokenizer.encode(&*spaced, Some(options))?;
        let ids: Vec<i32> = encoded.token_ids().iter().map(|id| *id as i32).collect();
        let count = ids.len();
        let mut inputs = Vec::new();
        for (name, row) in [("input_ids", ids), ("attention_mask", vec![1; count]), ("token_type_ids", vec![0; count])]
        {
            inputs.push((self.network.node_id(name)?, Value::from_shape([1, count], row)?.into()));
        }
        let [states] = self.network.run_n(inputs, [self.network.node_id("last_hidden_state")?], None)?;
        let ([_, _, width], states) = states.into_shape_vec::<f32, 3>()?;
        Ok(pooling::direction(width, states.chunks(width.max(1))))
    }
}
