//! Products and their reviews, which all visitors share.

use serde::{Deserialize, Serialize};

use crate::error::{ApiError, ApiResult};

/// Products added beyond this push out the oldest added one.
const MAX_ADDED: usize = 60;
const GONE: ApiError = ApiError::NotFound("This product is no longer available.");

pub const CATEGORIES: [&str; 4] = ["Kitchen", "Living", "Garden", "Studio"];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Product {
    pub id: u32,
    pub name: String,
    pub category: String,
    pub cents: u32,
    pub stock: u32,
    pub tags: Vec<String>,
    pub shape: String,
    pub summary: String,
    /// Part of the seeded range: it cannot be deleted, and its name, category and price cannot change.
    pub core: bool,
    #[serde(skip)]
    pub reviews: Vec<Review>,
}

#[derive(Clone, Serialize)]
pub struct Review {
    pub author: String,
    pub rating: u32,
    pub text: String,
}

pub struct Catalogue {
    products: Vec<Product>,
    last_id: u32,
}

impl Catalogue {
    pub fn seeded() -> Self {
        let mut products: Vec<Product> =
            serde_json::from_str(include_str!("products.json")).expect("products.json lists products");
        for (id, product) in (1..).zip(&mut products) {
            product.id = id;
            product.core = true;
            product.stock = 12 + id * 7 % 40;
            product.tags = vec!["handmade".into(), product.shape.clone()];
            product.reviews = vec![Review {
                author: "Priya N.".into(),
                rating: 4 + id % 2,
                text: "Well made, carefully packed, and in use every day since it arrived.".into(),
            }];
        }
        Self { last_id: products.last().map_or(0, |product| product.id), products }
    }

    pub fn products(&self) -> &[Product] {
        &self.products
    }

    pub fn get(&self, id: u32) -> ApiResult<&Product> {
        self.products.iter().find(|product| product.id == id).ok_or(GONE)
    }

    pub fn get_mut(&mut self, id: u32) -> ApiResult<&mut Product> {
        self.products.iter_mut().find(|product| product.id == id).ok_or(GONE)
    }

    pub fn named(&self, name: &str) -> Option<&Product> {
        let name = name.to_lowercase();
        self.products.iter().find(|product| product.name.to_lowercase() == name)
    }

    /// Stores the product under a new id. Ids are never reused, so a cart cannot point at the wrong product.
    pub fn add(&mut self, product: Product) -> &Product {
        let core = self.products.iter().take_while(|product| product.core).count();
        if self.products.len() - core >= MAX_ADDED {
            self.products.remove(core);
        }
        self.last_id += 1;
        self.products.push(Product { id: self.last_id, ..product });
        &self.products[self.products.len() - 1]
    }

    pub fn delete(&mut self, id: u32) -> ApiResult<()> {
        if self.get(id)?.core {
            return Err(ApiError::Conflict("Products in the core range cannot be deleted."));
        }
        self.products.retain(|product| product.id != id);
        Ok(())
    }
}
